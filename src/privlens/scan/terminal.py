"""What the commands print: a row or a JSON object per photo, and a progress bar."""

import json
import os
import sys
from dataclasses import asdict
from typing import Any, TextIO

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

COLOURS = {"private": "bold red", "public": "green", "unreadable": "yellow"}
COLOURS |= {"still private": "bold red", "clean": "green", "not copied": "yellow"}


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
        self.printer, self._out = Printer(sys.stdout), Console(highlight=False)
        # A bar and the table must share a console, or the bar would write over the rows.
        shares_terminal = self._out.is_terminal and not as_json
        self.bar = progress_bar(self._out if shares_terminal else None)
        self.bar.disable |= self._out.is_terminal and as_json

    def write(self, result: Any, verdict: str, words: str) -> None:
        if self._as_json:
            return self.printer.say(json.dumps(asdict(result)))
        if self._headings:
            self._row(*(Text(heading, "bold") for heading in self._headings))
            self._headings = ()
        self._row(
            Text(verdict, COLOURS[verdict]), *(Text(printable(t)) for t in (result.path, words))
        )

    def _row(self, *cells: Text) -> None:
        if not self._out.is_terminal:  # one line per photo, for grep and its kin
            return self.printer.say("{:<12} {:<24} {}".format(*(cell.plain for cell in cells)))
        columns = Column(width=14), Column(ratio=2, overflow="fold"), Column(ratio=3)
        grid = Table.grid(*columns, padding=(0, 1), expand=True)
        grid.add_row(*cells)
        self._out.print(grid, width=min(self._out.width, 120))


def progress_bar(console: Console | None = None) -> Progress:
    console = console or Console(stderr=True, highlight=False)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
