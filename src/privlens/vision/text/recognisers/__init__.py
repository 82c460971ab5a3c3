"""Recognisers: from a block of text to the spans that hold one kind of personal detail.

Each file in this folder is one. It has a `KIND`, and `find(text)`, which gives the start and end of
each span. All of them see the whole text, so one never hides another's span. One may also have
`find_on_papers(text)`, for what counts only on a letter, a form or a screen. One that takes
the rest of a line sets `GOES_BY_LINES`, and is never given two as one.
"""

import pkgutil
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol, cast

# A line of running text that ends in the middle of a sentence.
WRAPPED = re.compile(r"(?m)^(?=.*\b[a-z]{2,} +[a-z]{2,}\b)(.*[^.!?:\n])\n")


class Span(NamedTuple):
    kind: str
    start: int
    end: int


class Recogniser(Protocol):
    KIND: str

    def find(self, text: str) -> Iterable[tuple[int, int]]: ...


@cache
def recognisers() -> list[Recogniser]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [cast(Recogniser, import_module(f"{__name__}.{name}")) for name in names]


def spans_in(
    text: str, chosen: Iterable[Recogniser] | None = None, is_on_a_paper: bool = False
) -> list[Span]:
    """The text is read as it stands, and again with the lines joined that continue each other."""
    joined, spans = WRAPPED.sub(r"\1 ", text.replace("\t", " ")), set()
    for each in recognisers() if chosen is None else chosen:
        find = getattr(each, "find_on_papers", each.find) if is_on_a_paper else each.find
        readings = {text} if getattr(each, "GOES_BY_LINES", False) else {text, joined}
        spans |= {Span(each.KIND, *place) for reading in readings for place in find(reading)}
    return sorted(spans)
