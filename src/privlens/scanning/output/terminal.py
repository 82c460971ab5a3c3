"""What the commands print: a row or a JSON object per photo, a progress bar and a summary."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO, TypeVar

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from privlens.core.progress import progress
from privlens.scanning.kinds import TABLE

COLOURS = {"private": "bold red", "public": "green", "unreadable": "yellow"}
COLOURS |= {"still private": "bold red", "clean": "green", "not copied": "yellow"}
COLOURS |= {"nothing left": "yellow"}
Item = TypeVar("Item")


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


class Rows:
    def __init__(self, as_json: bool, *headings: str) -> None:
        self._as_json, self._headings = as_json, headings
        self.printer, self._console = Printer(sys.stdout), Console(highlight=False)

    def write(self, fields: Mapping[str, object], verdict: str, words: str) -> None:
        """`fields` are a result's, with its `path`."""
        if self._as_json:
            return self._say(json.dumps(fields))
        if self._headings:
            self._row(*(Text(heading, "bold") for heading in self._headings))
            self._headings = ()
        path = printable(str(fields["path"]))
        self._row(Text(verdict, COLOURS.get(verdict, "")), Text(path), Text(printable(words)))

    def _row(self, *cells: Text) -> None:
        if not self._console.is_terminal:  # one line per photo, for grep and its kin
            return self._say("{:<12} {:<24} {}".format(*(cell.plain for cell in cells)))
        columns = Column(width=14), Column(ratio=2, overflow="fold"), Column(ratio=3)
        grid = Table.grid(*columns, padding=(0, 1), expand=True)
        grid.add_row(*cells)
        with tqdm.external_write_mode():
            self._console.print(grid, width=min(self._console.width, 120))

    def _say(self, line: str) -> None:
        if not self._console.is_terminal:
            return self.printer.say(line)
        with tqdm.external_write_mode():  # or the bar would write over it
            self.printer.say(line)


def with_progress(what: str, items: Iterable[Item], total: int) -> Iterable[Item]:
    return progress(what, items, total=total, delay=0) if sys.stderr.isatty() else items


def sum_up(counts: Counter[str], verb: str, passed_over: Mapping[str, list[Path]]) -> None:
    """`passed_over` has the files that were not taken, by what they are."""
    summary = ", ".join(f"{count} {name}" for name, count in counts.items())
    for what, files in passed_over.items():
        if files:
            summary += f"; {verb}: {len(files)} {what}, such as {printable(files[0].name)}"
    Printer(sys.stderr).say(summary)


def print_kinds() -> None:
    table = Table("kind", "level", "what it is", "clean covers", "also spelt", box=None)
    table.columns[0].no_wrap = True
    for kind in TABLE:
        table.add_row(
            kind.name, kind.level, kind.wording, kind.cover.value, ", ".join(kind.spellings)
        )
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 160
    console.print(table)
    console.print(
        "\nAny object that the detector knows, such as dog, is a kind too. Its box is covered."
    )


def printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
