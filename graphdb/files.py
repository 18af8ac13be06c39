"""Checksums, and writes that a crash cannot leave half done."""

import hashlib
import json
import os
import uuid
from pathlib import Path


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def flush(path: Path) -> None:
    """Put a finished file on the disk before anything points to it."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_json(path: Path, content: object) -> None:
    """Replace the file in one step."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        temporary.write_text(json.dumps(content, indent=1), encoding="utf-8")
        flush(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
