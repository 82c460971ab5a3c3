"""The one reader of users' tables: CSV as spreadsheets save it and as people type it."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from privlens.errors import PrivlensError

MAX_MEGABYTES = 512
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
END = "\uffff"  # no text holds this character
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# 4.99E+10 or 5E+10, but not the hexadecimal id 123e456.
ROUNDED_ID = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+")
# Each column, with the headings under which it may appear, the preferred one first.
Columns = Mapping[str, Sequence[str]]


def fold(text: str) -> str:
    """The form in which headings, labels and category names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise PrivlensError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise PrivlensError(
            f"{path}: not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'"
        ) from error
    except OSError as error:
        raise PrivlensError(f"{path}: cannot be read: {error.strerror}") from error


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def refuse(self, cause: str) -> NoReturn:
        raise PrivlensError(f"{self.path}, row {self.line}: {cause}")

    def id(self) -> str:
        value = unicodedata.normalize("NFC", self["id"])
        if not value:
            self.refuse("the id is empty")
        if ROUNDED_ID.fullmatch(value):
            self.refuse(
                f"a spreadsheet has rounded this id to '{value}' and its digits are lost. "
                "Import the original again with the id column as text"
            )
        return value

    def number(self, column: str) -> float:
        text = self[column].replace("−", "-")
        if not NUMBER.fullmatch(text.removesuffix("%").strip()):
            self.refuse(f"{column} '{self[column]}' is not a number")
        value = float(text.removesuffix("%").replace(",", "."))
        return value / 100 if text.endswith("%") else value

    def share(self, column: str) -> float:
        if not 0 <= (value := self.number(column)) <= 1:
            self.refuse(f"{column} '{self[column]}' is not between 0 and 1")
        return value

    def label(self, column: str, private_value: int = 1) -> int:
        """1 for private and 0 for public, whichever number the file uses for private."""
        text = fold(self[column])
        if text in ("private", "public"):
            return int(text == "private")
        text = {"true": "1", "false": "0"}.get(text, text)
        value = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None
        if value not in (0, 1):
            self.refuse(f"unknown {column} {self[column]!r}; use private or public, or 1 or 0")
        return int(value == private_value)

    def split(self) -> str:
        names = {"training": "train", "validation": "val", "valid": "val", "testing": "test"}
        name = names.get(fold(self["split"]), fold(self["split"]))
        if name not in ("train", "val", "test"):
            self.refuse(f"unknown split '{self['split']}'; use train, val or test")
        return name


def read_rows(path: Path, required: Columns, optional: Columns | None = None) -> Iterator[Row]:
    """Yield each row that is not empty, with only the named columns."""
    text = read_text(path)
    separator, header_line, headings = _find_header(path, text, required)
    positions = {}
    for column, names in {**required, **(optional or {})}.items():
        if found := next((name for name in names if name in headings), None):
            if headings.count(found) > 1:
                raise PrivlensError(f"{path}, row {header_line}: two columns are named '{found}'")
            positions[column] = headings.index(found)
    width = max(position for position, heading in enumerate(headings) if heading) + 1
    count = 0
    for line, cells in _body(path, text, separator, header_line):
        if not any(cells) or [fold(cell) for cell in cells] == headings:
            continue
        row = Row(path, line, {c: cells[p] if p < len(cells) else "" for c, p in positions.items()})
        if any(cells[width:]):
            row.refuse(f"more cells than headings. Put quotes around cells that hold {separator!r}")
        count += 1
        yield row
    if not count:
        raise PrivlensError(f"{path}: there are no rows under the header")


def unique_rows(rows: Iterator[Row]) -> dict[str, Row]:
    by_id: dict[str, Row] = {}
    for row in rows:
        if (first := by_id.setdefault(row.id(), row)) is not row:
            row.refuse(f"the id '{row.id()}' is already used in row {first.line}")
    return by_id


def loose_id(photo_id: str) -> str:
    """An id without what tools add to it or take from it, to recognise near misses."""
    name = re.sub(r"\.(0+|jpe?g|png|webp|hei[cf]|tiff?|gif|mpo)$", "", photo_id.casefold())
    return name.replace("\\", "/").rpartition("/")[2].lstrip("0")


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for line, cells in enumerate(reader, start=1):
        yield line, [cell.strip() for cell in cells]


def _body(path: Path, text: str, separator: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """The records below row `line`. An unclosed quote would silently swallow the later ones."""
    records = itertools.islice(_records(f"{text}\n{END}", separator), line, None)
    try:
        for line, cells in records:
            if cells == [END]:
                return
            if cells and cells[-1].endswith(END):
                raise PrivlensError(f"{path}, row {line}: a quote is opened and never closed")
            yield line, cells
    except csv.Error as error:
        raise PrivlensError(f"{path}, row {line + 1}: {error}; is a quote left open?") from error


def _find_header(path: Path, text: str, required: Columns) -> tuple[str, int, list[str]]:
    nearest = list(required)
    for separator in SEPARATORS:
        top = _records(text[: csv.field_size_limit()], separator)
        for line, cells in itertools.islice(top, HEADER_WITHIN_ROWS):
            headings = [fold(cell) for cell in cells]
            absent = [c for c, names in required.items() if not set(names) & set(headings)]
            if not absent:
                return separator, line, headings
            nearest = min(nearest, absent, key=len)
    wanted = " and ".join(f"'{required[column][0]}'" for column in nearest)
    raise PrivlensError(
        f"{path}: no header row has a column {wanted}. "
        "Columns may be separated by commas, semicolons, tabs or bars"
    )
