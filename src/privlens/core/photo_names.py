"""Which photos a name may mean, given what tools add to names and take from them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from privlens.core.files import PHOTO_SUFFIXES

# Roboflow renames `beach.jpg` to `beach_jpg.rf.<hash>.jpg`.
ROBOFLOW_ENDING = re.compile(r"_[a-z]{3,4}\.rf\.\w+$", re.IGNORECASE)
DIGITS_THAT_SURVIVE = 14  # a spreadsheet keeps 15, and may have rounded the last
Marks = frozenset[str]


class Parts(NamedTuple):
    folders: Marks
    stem: str
    suffix: Marks


def lookup(
    names: Sequence[str], listed: Mapping[str, str], stems_alone: bool = False
) -> list[Collection[str]]:
    """For each name, the photos that it fits best: exactly, by its stem, or by that stem however
    it is spelt. `listed` has each photo's own name."""
    exact = defaultdict(list)
    for photo, name in listed.items():
        exact[name].append(photo)
    if all(name in exact for name in names):
        return [exact[name] for name in names]

    theirs = [_parts(name) for name in names]
    ours = [_parts(name) for name in listed.values()]
    telling: Marks = frozenset()
    if not stems_alone:
        telling |= _telling([p.folders for p in theirs], [p.folders for p in ours])
        telling |= _telling([p.suffix for p in theirs], [p.suffix for p in ours])

    by_stem = defaultdict(set)
    by_plain_stem = defaultdict(set)
    for photo, parts in zip(listed, ours, strict=True):
        marks = (parts.folders | parts.suffix) & telling
        # A tool drops a file's suffix, whether or not we know it for a photo's.
        for stem in {parts.stem, parts.stem if parts.suffix else _without_suffix(parts.stem)}:
            by_stem[marks, stem].add(photo)
            by_plain_stem[marks, _plain(stem)].add(photo)

    found: list[Collection[str]] = []
    for name, parts in zip(names, theirs, strict=True):
        marks = (parts.folders | parts.suffix) & telling
        plain = _plain(ROBOFLOW_ENDING.sub("", parts.stem))
        fits = exact.get(name) or by_stem.get((marks, parts.stem))
        found.append(fits or by_plain_stem.get((marks, plain), ()))
    return found


def resemblance(name: str) -> str:
    """The same for all names that may be one photo's, and for some that are not."""
    stem = _plain(ROBOFLOW_ENDING.sub("", _parts(name).stem))
    if stem.isdecimal() and len(stem) > DIGITS_THAT_SURVIVE + 1:
        return stem[:DIGITS_THAT_SURVIVE].ljust(len(stem), "?")
    return stem


def _parts(name: str) -> Parts:
    *folders, file = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    stem, dot, suffix = file.rpartition(".")
    inside = frozenset(folder.casefold() for folder in folders) - {"", ".", ".."}
    if stem and (suffix := dot + suffix.lower()) in PHOTO_SUFFIXES:
        return Parts(inside, stem, frozenset([suffix]))
    return Parts(inside, file, frozenset())


def _telling(first: list[Marks], second: list[Marks]) -> Marks:
    """The folders, or the suffixes, that tell photos apart.

    They do once both sides use one of them for only some photos, as with anna/ and ben/. Even
    then, one that all names have on one side and none on the other, such as labels/, says nothing.
    """
    used = [frozenset().union(*side) for side in (first, second)]
    by_all = [frozenset.intersection(*side) for side in (first, second)]
    if not (used[0] & used[1]) - (by_all[0] & by_all[1]):
        return frozenset()
    return (used[0] | used[1]) - (by_all[0] - used[1]) - (by_all[1] - used[0])


def _without_suffix(file: str) -> str:
    stem, _, suffix = file.rpartition(".")
    return stem if stem and suffix.isalpha() else file


def _plain(stem: str) -> str:
    """As it is after a tool has taken it for a number, or changed its case."""
    return re.sub(r"^0+(?=.)|\.0+$", "", stem.casefold())
