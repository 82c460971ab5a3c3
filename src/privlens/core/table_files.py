"""Any file that holds a user's table, as rows of text: CSV and its kin, workbooks and Parquet."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import chardet

from privlens.core.errors import PrivlensError

MAX_MEGABYTES = 512
MAX_SHEET_ROWS = 1_000_000
SEPARATORS = ",;\t|"
# What spreadsheets save. Other code pages cannot be told apart reliably in a table of ids.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
END = "\uffff"  # no text holds this character
Records = Iterator[list[str]]


class OpenQuote(PrivlensError):
    """Or the file has another separator."""


def read_text(path: Path) -> str:
    data = _read_bytes(path)
    return "".join(_lines(path, data, _encoding_of(data)))


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise PrivlensError(f"{path}: not valid JSON: {error}") from error


def readings(path: Path) -> tuple[list[Callable[[], Records]], bool]:
    """The ways in which a file may be read, one per separator or sheet, and whether its numbers
    are stored as numbers. The reader knows the right way by the headings that it wants."""
    data = _read_bytes(path)
    if data.startswith((b"PAR1", b"PK\x03\x04")):
        return [partial(frame_records, frame) for frame in _frames(path, data)], True
    lines = partial(_lines, path, data, _encoding_of(data))
    return [partial(_csv_records, path, lines, separator) for separator in SEPARATORS], False


def frame_records(frame: Any) -> Records:
    """A DataFrame's headings and rows."""
    yield [str(name) for name in frame.columns]
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000].astype(object)
        for row in part.where(part.notna(), "").to_numpy().tolist():
            yield [str(cell) for cell in row]


def require_within_size(path: Path) -> None:
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise PrivlensError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")


def _read_bytes(path: Path) -> bytes:
    try:
        require_within_size(path)
        return path.read_bytes()
    except OSError as error:
        raise PrivlensError(f"{path}: cannot be read: {error.strerror}") from error


def _encoding_of(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _lines(path: Path, data: bytes, encoding: str) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), encoding)
    except UnicodeError as error:
        raise PrivlensError(f"{path}: not readable as text. Save it as 'CSV UTF-8'") from error


def _frames(path: Path, data: bytes) -> list[Any]:
    import pandas as pd

    try:
        if data.startswith(b"PAR1"):
            frame = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
            return [frame.reset_index(drop=not any(frame.index.names))]
        _require_within_limits(path, zipfile.ZipFile(io.BytesIO(data)))
        sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False)
    except (PrivlensError, MemoryError):
        raise
    except Exception as error:  # each format's reader has errors of its own
        raise PrivlensError(f"{path}: not a readable .xlsx or Parquet table: {error}") from error
    filled = (sheet.map(_as_a_workbook_holds_it) for sheet in sheets.values() if len(sheet))
    return [sheet[1:].set_axis(sheet.iloc[0], axis=1) for sheet in filled]


def _as_a_workbook_holds_it(cell: Any) -> Any:
    """A workbook keeps 15 digits of a number. A longer one must not pass for a whole id."""
    return f"{cell:.14E}" if isinstance(cell, int | float) and abs(cell) >= 1e15 else cell


def _require_within_limits(path: Path, workbook: zipfile.ZipFile) -> None:
    """Without parsing it, which takes half a minute for a million rows."""
    if sum(member.file_size for member in workbook.infolist()) > MAX_MEGABYTES * 1e6:
        raise PrivlensError(f"{path}: unpacked, larger than the limit of {MAX_MEGABYTES} MB")
    for name in workbook.namelist():
        # A row of cells that are only formatted ends otherwise.
        if "worksheets/" in name and workbook.read(name).count(b"</c></row>") - 1 > MAX_SHEET_ROWS:
            raise PrivlensError(f"{path}: more than the limit of {MAX_SHEET_ROWS:,} rows")


def _csv_records(path: Path, lines: Callable[[], Iterator[str]], separator: str) -> Records:
    # The mark at the end shows an unclosed quote, which would silently swallow the later rows.
    reader = csv.reader(chain(lines(), [END]), delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for line, cells in enumerate(reader, start=1):
            if cells == [END]:
                return
            if cells and cells[-1].endswith(END):
                raise OpenQuote(f"{path}, row {line}: a quote is opened and never closed")
            yield cells
    except csv.Error as error:
        raise OpenQuote(f"{path}, row {line + 1}: {error}; is a quote left open?") from error
