"""The scan's outputs. Each takes results one by one, so none grows in memory."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from privlens.errors import PrivlensError
from privlens.files import atomic
from privlens.photos import RAW_SUFFIXES, SUFFIXES, UnreadablePhoto, read_photo
from privlens.scanning.api import ScanResult
from privlens.thumbnails import data_url, thumbnail

Writer = Callable[[ScanResult], Any]
COLOURS = {"private": "bold red", "public": "green", "unreadable": "yellow"}
SIDE = 260


def json_lines(result: ScanResult) -> None:
    print(json.dumps(asdict(result)), flush=True)


def terminal_table(console: Console) -> Writer:
    def row(*cells: Text) -> None:
        if not console.is_terminal:  # one line per photo, for grep and its kin
            print("{:<12} {:<24} {}".format(*(cell.plain for cell in cells)), flush=True)
            return
        columns = Column(width=12), Column(ratio=2, overflow="fold"), Column(ratio=3)
        grid = Table.grid(*columns, padding=(0, 1), expand=True)
        grid.add_row(*cells)
        console.print(grid, width=min(console.width, 120))

    def write(result: ScanResult) -> None:
        why = "; ".join(result.reasons + [f"note: {note}" for note in result.notes])
        row(
            Text(result.verdict, COLOURS[result.verdict]),
            Text(_printable(result.path)),
            Text(_printable(why)),
        )

    row(*(Text(heading, "bold") for heading in ("verdict", "photo", "reasons")))
    return write


def _printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@contextmanager
def csv_file(path: Path) -> Iterator[Writer]:
    # The byte-order mark makes Excel read UTF-8.
    with _output(path, "utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(["path", "verdict", "reasons", "notes"])
        yield lambda r: writer.writerow(
            map(_as_text, [r.path, r.verdict, "; ".join(r.reasons), "; ".join(r.notes)])
        )


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@contextmanager
def html_file(path: Path) -> Iterator[Writer]:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parents[1]), autoescape=True)
    parts: Any = environment.get_template("scanning/gallery.html").module
    with _output(path, "utf-8") as stream:
        stream.write(parts.start())
        yield lambda result: stream.write(parts.card(result, **_picture(result)))
        stream.write(parts.end())


def _picture(result: ScanResult) -> dict[str, Any]:
    if result.verdict != "unreadable":
        with suppress(UnreadablePhoto):
            photo = read_photo(Path(result.path), SIDE)
            return {"image": data_url(thumbnail(photo, SIDE)), "size": photo.size}
    return {}


@contextmanager
def _output(path: Path, encoding: str) -> Iterator[Any]:
    # As after `--csv *.jpg`, where the shell makes the first photo the output.
    if path.suffix.lower() in SUFFIXES | RAW_SUFFIXES or path.is_dir():
        raise PrivlensError(f"{path}: name a file to write, not a photo or a folder")
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as stream,
    ):
        yield stream
