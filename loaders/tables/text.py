"""Any input file as a stream of text, within the limits on its size."""

import csv
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TextIO

from xopen import xopen

from graphdb.errors import InputError, some

GIGABYTE = 10**9
MAX_BYTES = 16 * GIGABYTE
MAX_LINE_BYTES = 16_000_000
MAX_WORKBOOK_BYTES = GIGABYTE
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Bytes that are not UTF-8, as in the free text of several publishers, become U+FFFD."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    try:
        with ExitStack() as stack:
            stream = io.BufferedReader(_Limited(_open_bytes(path, stack), path.name), 1 << 20)
            yield stack.enter_context(io.TextIOWrapper(stream, "utf-8-sig", errors="replace"))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} cannot be read ({error}). If it was cut short, get it again."
        ) from error


def _open_bytes(path: Path, stack: ExitStack) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        stat = path.stat()
        return io.BytesIO(_workbook_as_text(path, stat.st_mtime_ns, stat.st_size))
    if suffix != ".zip":
        return stack.enter_context(xopen(path, "rb", threads=0))
    archive = stack.enter_context(zipfile.ZipFile(path))
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not Path(member.filename).name.lower().startswith((".", "readme", "licen"))
    ]
    if len(members) != 1 or members[0].flag_bits & 1:
        names = some(member.filename for member in members)
        raise InputError(f"{path.name} holds {names or 'nothing'}. Unpack it and name one file.")
    return stack.enter_context(archive.open(members[0]))


class _Limited(io.RawIOBase):
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._total = self._line = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        if b"\0" in block:
            raise InputError(
                f"{self._name} is not a table in UTF-8 text. Save it as CSV (UTF-8) or as .xlsx."
            )
        self._total += len(block)
        ending = max(block.rfind(b"\n"), block.rfind(b"\r", -MAX_LINE_BYTES))
        self._line = self._line + len(block) if ending < 0 else len(block) - ending
        if self._total > MAX_BYTES:
            raise InputError(f"{self._name} is over the limit of {MAX_BYTES // GIGABYTE} GB.")
        if self._line > MAX_LINE_BYTES:
            raise InputError(f"{self._name} has a line of over {MAX_LINE_BYTES:,} characters.")
        buffer[: len(block)] = block
        return len(block)


@lru_cache(maxsize=1)
def _workbook_as_text(path: Path, *_version: int) -> bytes:
    """The first sheet that is not a mere cover note, as tab-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path.name} unpacks to over 1 GB. Save it as CSV.")
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            ]
    except CalamineError as error:
        raise InputError(
            f"{path.name} is not a workbook ({error}). If it is text, name it .csv or .tsv."
        ) from error
    largest = max(sheet.height * sheet.width for sheet in sheets)
    sheet = next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= largest)
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False)
    csv.writer(text, "excel-tab").writerows([_cell_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell:%Y-%m-%d}" if isinstance(cell, date) else str(cell)
