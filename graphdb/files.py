"""Checksums, and writes that a crash cannot leave half done."""

import hashlib
import json
import os
import uuid
from pathlib import Path

MANIFEST = "workspace.json"
MAX_FILE_BYTES = 16 * 10**9


def files_under(folder: Path) -> list[Path]:
    """At any depth, without hidden files and without any workspace that was made in there."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name for name in folders if name[0] != "." and not Path(parent, name, MANIFEST).exists()
        ]
        found += [Path(parent, name) for name in files if not name.startswith((".", "~$"))]
    return sorted(file for file in found if file.is_file())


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
