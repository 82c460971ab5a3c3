"""The one reader of users' tables, as spreadsheets save them and as people type them."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

from privlens.core.errors import PrivlensError
from privlens.core.table_files import OpenQuote, Records, frame_records, readings

HEADER_WITHIN_ROWS = 50
# 1,300 and 1.300 may be a fraction or a thousand and more.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# 4.99E+10 or 5E+10, but not the hexadecimal id 123e456.
ROUNDED_ID = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+")
# No Western word has four accented letters in a row, but Cyrillic or Greek that is read as one has.
GARBLED_ID = re.compile(r"[À-ÿ]{4}")
# What R, pandas, databases and spreadsheets write for "no value".
NO_VALUE = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"}
ENCODING_ADVICE = "The table's text encoding was not recognised. Save it as 'CSV UTF-8'"
# Each column, with the headings under which it may appear, the preferred one first.
Columns = Mapping[str, Sequence[str]]


def fold(text: str) -> str:
    """The form in which headings, labels and category names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def fold_value(text: str) -> str:
    """The same for a group or an annotator. pandas writes 12 as 12.0 in a column with gaps."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", fold(text))


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    table: "Table | None" = None

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def blank_missing(self, columns: Iterable[str]) -> None:
        """For columns in which the likes of "NA" can be no value."""
        for column in columns:
            if self[column].casefold() in NO_VALUE:
                self.cells[column] = ""

    def refuse(self, cause: str) -> NoReturn:
        raise PrivlensError(f"{self.path}, row {self.line}: {cause}")

    def id(self) -> str:
        if not self["id"]:
            self.refuse("the id is empty")
        return self.name("id")

    def name(self, column: str) -> str:
        """Of a photo."""
        value = unicodedata.normalize("NFC", self[column])
        if GARBLED_ID.search(value):
            self.refuse(f"the id reads '{value}'. {ENCODING_ADVICE}")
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
        if self.table and GROUPED.fullmatch(text) and self.table.decimal_marks != {text[-4]}:
            self.refuse(
                f"{column} '{text}' has a thousands separator, or may have: the file's other "
                "numbers do not show that it is a decimal mark. Save numbers without separators"
            )
        value = float(text.removesuffix("%").replace(",", "."))
        if abs(value) == float("inf"):
            self.refuse(f"{column} '{self[column]}' is too large")
        return value / 100 if text.endswith("%") else value

    def share(self, column: str) -> float:
        # Read without its table, since 1.000 can only be one here.
        if not 0 <= (value := Row(self.path, self.line, self.cells).number(column)) <= 1:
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


class Table:
    """The rows of a file or of a DataFrame that are not empty, with only the named columns.

    `columns` gives the heading under which each was found, and `headings` all that there are.
    """

    def __init__(
        self, source: Path | Any, required: Columns, optional: Columns | None = None, name: str = ""
    ) -> None:
        ways: list[Callable[[], Records]]
        if isinstance(source, Path):
            self.path, (ways, self._typed) = source, readings(source)
        else:
            self.path, ways, self._typed = Path(name), [partial(frame_records, source)], True
        self._records, self._header_line, self.as_written = self._find_header(ways, required)
        self.headings = [fold(heading) for heading in self.as_written]
        self.columns: dict[str, str] = {}
        self.add_columns({**required, **(optional or {})})

    def add_columns(self, columns: Columns) -> None:
        for column, names in columns.items():
            if found := next((name for name in names if name in self.headings), None):
                if self.headings.count(found) > 1:
                    self.refuse(f"two columns are named '{found}'")
                self.columns[column] = found

    def refuse(self, cause: str) -> NoReturn:
        raise PrivlensError(f"{self.path}, row {self._header_line}: {cause}")

    def __iter__(self) -> Iterator[Row]:
        positions = {column: self.headings.index(name) for column, name in self.columns.items()}
        width = max(position for position, heading in enumerate(self.headings) if heading) + 1
        count = 0
        for line, raw in itertools.islice(enumerate(self._records(), 1), self._header_line, None):
            cells = [cell.strip() for cell in raw]
            if not any(cells) or self._repeats_header(cells):
                continue
            named = {c: cells[p] if p < len(cells) else "" for c, p in positions.items()}
            row = Row(self.path, line, named, self)
            if any(cells[width:]):
                row.refuse("more cells than headings. Put quotes around cells with a separator")
            count += 1
            yield row
        if not count:
            raise PrivlensError(f"{self.path}: there are no rows under the header")

    def require_at_most(self, limit: int) -> None:
        """Counts without looking at the cells, so that the refusal is quick."""
        filled = filter(any, itertools.islice(self._records(), self._header_line, None))
        if next(itertools.islice(filled, limit, None), None):
            raise PrivlensError(f"{self.path}: more than the limit of {limit:,} rows")

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those of the numbers that can be read in only one way."""
        if self._typed:
            return {"."}
        ids = {column for column, name in self.columns.items() if name == self.columns.get("id")}
        cells = (cell for row in self for column, cell in row.cells.items() if column not in ids)
        certain = (cell for cell in cells if NUMBER.fullmatch(cell) and not GROUPED.fullmatch(cell))
        return {mark for cell in certain for mark in ".," if mark in cell}

    def _repeats_header(self, cells: list[str]) -> bool:
        return fold(cells[0]) == self.headings[0] and list(map(fold, cells)) == self.headings

    def _find_header(
        self, ways: list[Callable[[], Records]], required: Columns
    ) -> tuple[Callable[[], Records], int, list[str]]:
        nearest, found = list(required), []
        for records in ways:
            with suppress(OpenQuote):  # with another separator, quotes may pair up
                for line, cells in enumerate(itertools.islice(records(), HEADER_WITHIN_ROWS), 1):
                    headings = [fold(cell) for cell in cells]
                    absent = [c for c, names in required.items() if not {*names} & {*headings}]
                    nearest = min(nearest, absent, key=len)
                    if not absent:
                        found.append((records, line, [cell.strip() for cell in cells]))
                        break
            if found and not self._typed:
                break
        if len(found) > 1:
            raise PrivlensError(f"{self.path}: {len(found)} sheets hold such a table; keep one")
        if not found:
            wanted = " and ".join(f"'{required[column][0]}'" for column in nearest)
            raise PrivlensError(
                f"{self.path}: no header row has a column {wanted}. It must be among the first "
                f"{HEADER_WITHIN_ROWS} rows, with commas, semicolons, tabs or bars between columns"
            )
        return found[0]


def unique_rows(rows: Iterable[Row]) -> dict[str, Row]:
    by_id: dict[str, Row] = {}
    for row in rows:
        if (first := by_id.setdefault(row.id(), row)) is not row:
            row.refuse(f"the id '{row.id()}' is already used in row {first.line}")
    return by_id


def as_text(cell: str) -> str:
    """For a table that we write. A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def is_garbled(name: str, meant: str) -> bool:
    """Whether `name` is what Western European text makes of `meant`, saved in another code page."""
    is_western = name.encode("cp1252", "ignore").decode("cp1252") == name
    return is_western and name != meant and ascii_part(name) == ascii_part(meant)


def ascii_part(name: str) -> str:
    return re.sub(r"[^\x00-\x7f]+", "?", unicodedata.normalize("NFC", name))


def refuse_garbled_ids(
    source: Path | str, unlisted: Iterable[str], unmatched: Iterable[str]
) -> None:
    """For a file whose ids are `unlisted` in the manifest, whose own stay `unmatched`."""
    by_outline = {ascii_part(photo): photo for photo in unmatched if not photo.isascii()}
    for photo in sorted(photo for photo in unlisted if not photo.isascii()):
        other = by_outline.get(ascii_part(photo))
        if other and (is_garbled(photo, other) != is_garbled(other, photo)):
            raise PrivlensError(
                f"{source}: its id '{photo}' reads '{other}' in the manifest. {ENCODING_ADVICE}"
            )
