"""Any file that holds a user's table, as rows of text: CSV and its kin, workbooks and Parquet."""

import csv
import io
import json
import logging
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import chardet

from privlens.core.errors import PrivlensError

MAX_MEGABYTES = 512
SEPARATORS = ",;\t|"
# What spreadsheets save. Other code pages cannot be told apart reliably in a table of ids.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
END = "\uffff"  # no text holds this character
Records = Iterator[list[str]]
log = logging.getLogger(__name__)


def read_text(path: Path) -> str:
    return _as_text(path, _read_bytes(path))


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
    text = _as_text(path, data)
    return [partial(_csv_records, path, text, separator) for separator in SEPARATORS], False


def frame_records(frame: Any) -> Records:
    """A DataFrame's headings and rows."""
    yield [str(name) for name in frame.columns]
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000].astype(object)
        for row in part.where(part.notna(), "").to_numpy().tolist():
            yield [str(cell) for cell in row]


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise PrivlensError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
        return path.read_bytes()
    except OSError as error:
        raise PrivlensError(f"{path}: cannot be read: {error.strerror}") from error


def _as_text(path: Path, data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    try:
        text = data.decode(encoding := found["encoding"] or "utf-8")
    except UnicodeError as error:
        raise PrivlensError(f"{path}: not readable as text. Save it as 'CSV UTF-8'") from error
    if "1252" in encoding and not text.isascii():
        log.warning("%s: read as Western European text. If that is wrong, save it as UTF-8", path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _frames(path: Path, data: bytes) -> list[Any]:
    import pandas as pd

    try:
        if data.startswith(b"PAR1"):
            frame = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
            return [frame.reset_index(drop=not any(frame.index.names))]
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_MEGABYTES * 1e6:
            raise ValueError(f"unpacked, it is larger than the limit of {MAX_MEGABYTES} MB")
        sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False)
    except Exception as error:  # each format's reader has errors of its own
        raise PrivlensError(f"{path}: not a readable .xlsx or Parquet table: {error}") from error
    return [sheet[1:].set_axis(sheet.iloc[0], axis=1) for sheet in sheets.values() if len(sheet)]


def _csv_records(path: Path, text: str, separator: str) -> Records:
    # The mark at the end shows an unclosed quote, which would silently swallow the later rows.
    reader = csv.reader(io.StringIO(f"{text}\n{END}"), delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for line, cells in enumerate(reader, start=1):
            if cells == [END]:
                return
            if cells and cells[-1].endswith(END):
                raise PrivlensError(f"{path}, row {line}: a quote is opened and never closed")
            yield cells
    except csv.Error as error:
        raise PrivlensError(f"{path}, row {line + 1}: {error}; is a quote left open?") from error
