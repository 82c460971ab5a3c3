"""The scan's outputs. Each takes results one by one, so none grows in memory."""

import csv
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from jinja2 import Environment, FileSystemLoader
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, atomic
from privlens.core.spreadsheets import as_text
from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.images.thumbnails import data_url, thumbnail
from privlens.scan.result import ScanResult

Writer = Callable[[ScanResult], Any]
COLOURS = {"private": "bold red", "public": "green", "unreadable": "yellow"}
SIDE = 260


class Printer:
    """Prints lines, and goes on in silence once their reader has gone, as after `| head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.is_unread = stream, False

    def say(self, line: str) -> None:
        try:
            print(line, file=self._stream, flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            self.is_unread = True


def json_lines(printer: Printer) -> Writer:
    return lambda result: printer.say(json.dumps(asdict(result)))


def terminal_table(console: Console, printer: Printer) -> Writer:
    def row(*cells: Text) -> None:
        if not console.is_terminal:  # one line per photo, for grep and its kin
            printer.say("{:<12} {:<24} {}".format(*(cell.plain for cell in cells)))
            return
        columns = Column(width=12), Column(ratio=2, overflow="fold"), Column(ratio=3)
        grid = Table.grid(*columns, padding=(0, 1), expand=True)
        grid.add_row(*cells)
        console.print(grid, width=min(console.width, 120))

    def write(result: ScanResult) -> None:
        why = "; ".join(result.reasons + [f"note: {note}" for note in result.notes])
        row(
            Text(result.verdict, COLOURS[result.verdict]),
            Text(printable(result.path)),
            Text(printable(why)),
        )

    row(*(Text(heading, "bold") for heading in ("verdict", "photo", "reasons")))
    return write


def printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@contextmanager
def csv_file(path: Path) -> Iterator[Writer]:
    # The byte-order mark makes Excel read UTF-8.
    with _output(path, "utf-8-sig", b"path,verdict,reasons,notes") as stream:
        writer = csv.writer(stream)
        writer.writerow(["path", "verdict", "reasons", "notes"])
        yield lambda r: writer.writerow(
            map(as_text, [r.path, r.verdict, "; ".join(r.reasons), "; ".join(r.notes)])
        )


@contextmanager
def html_file(path: Path) -> Iterator[Writer]:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    parts: Any = environment.get_template("gallery.html").module
    with _output(path, "utf-8", b"<title>privlens scan</title>") as stream:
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
def _output(path: Path, encoding: str, mark: bytes) -> Iterator[Any]:
    """Replaces only an earlier output, which has `mark` near its start. After `--csv *`, the
    shell has made the first photo the output."""
    options: Any = {"encoding": encoding, "errors": "backslashreplace", "newline": ""}
    if path.exists() and not path.is_dir() and (not path.is_file() or _is_standard_stream(path)):
        with path.open("a", **options) as stream:  # a pipe or a device
            yield stream
        return
    target = path.resolve()  # a link is written through
    if target.suffix.lower() in PHOTO_SUFFIXES or target.is_dir():
        raise PrivlensError(f"{path}: name a file to write, not a photo or a folder")
    if target.exists() and target.stat().st_size:
        with target.open("rb") as existing:
            if mark not in existing.read(1000):
                raise PrivlensError(
                    f"{path}: is no earlier output of a scan, so it is not replaced"
                )
    with atomic(target) as scratch, scratch.open("w", **options) as stream:
        yield stream


def _is_standard_stream(path: Path) -> bool:
    """As /dev/stdout is, even where it leads to a file."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(number)) for number in (1, 2))
    return False
