"""Recognisers: from a block of text to the spans that hold one kind of personal detail.

Each file in this folder is one. It has a `KIND`, and `find(text)`, which gives the start and end of
each span. All of them see the whole text, so one never hides another's span.
"""

import pkgutil
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol, cast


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


def spans_in(text: str) -> list[Span]:
    """Their places refer to the text in Unicode's compatibility form, NFKC."""
    text = unicodedata.normalize("NFKC", text)
    return [Span(each.KIND, *place) for each in recognisers() for place in each.find(text)]
