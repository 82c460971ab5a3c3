"""The one notion of the same photo, for splits, transfer, paired differences and intervals.

Two photos are the same if they have the same bytes, the same Flickr id, or nearly the same
perceptual hash. Between datasets that are related by `like`, the same id is enough.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

# 4313064667, with a folder, Flickr's secret and size, or a suffix: 4313064667_1e7dcef901_z.jpg.
FLICKR = re.compile(r"(?:.*/)?(?:(\d{9,})|(\d+)_[0-9a-f]{10}(?:_\w{1,2})?)(?:\.[A-Za-z]{3,4})?")
LONG_NUMBER = re.compile(r"\d{9,}")
UNKNOWN = 0
# Of 256 bits. docs/method.md gives the distances of copies, and of different photos.
MAX_HASH_DISTANCE = 24
HASHES_AT_ONCE = 50_000
# What the same id says of two photos in different datasets.
SameId = Literal["same", "same unless the bytes differ", "nothing"]


def worldwide_id(photo_id: str) -> str:
    """The same for all of a photo's names. Empty for one that many have, such as "IMG_1"."""
    if found := FLICKR.fullmatch(photo_id):
        return f"flickr {found[1] or found[2]}"
    return photo_id if LONG_NUMBER.search(photo_id) else ""


@dataclass(frozen=True)
class Identities:
    """What photos are recognised by, as hashes. Each is `UNKNOWN` where a photo has none."""

    ids: np.ndarray  # (photos,)
    worldwide: np.ndarray  # (photos,)
    contents: np.ndarray  # (photos,)
    appearances: np.ndarray  # (photos, 4): the perceptual hash's 256 bits

    @classmethod
    def of(cls, photos: pd.DataFrame) -> "Identities":
        """From `id` and, where the table has them, `path`, `sha256` and `appearance`."""
        table = photos.reindex(columns=["id", "path", "sha256", "appearance"], fill_value="")
        worldwide = [
            worldwide_id(photo) or (worldwide_id(path) if FLICKR.fullmatch(path) else "")
            for photo, path in zip(table.id, table.path, strict=True)
        ]
        bits = bytes.fromhex("".join(text or "0" * 64 for text in table.appearance))
        appearances = np.frombuffer(bits, "<i8").reshape(-1, 4)
        return cls(_hashed(table.id), _hashed(worldwide), shortened(table.sha256), appearances)

    def rows_in(self, other: "Identities", same_id: SameId) -> np.ndarray:
        """(photos,): each one's row in `other`, by the most exact sign that there is, or -1."""
        by_id = _first_equal(self.ids, other.ids)
        theirs = np.append(other.contents, UNKNOWN)[by_id]
        is_undisputed = (self.contents == UNKNOWN) | (theirs == UNKNOWN) | (self.contents == theirs)
        is_trusted = same_id == "same" or (is_undisputed & (same_id != "nothing"))
        rows = np.where(is_trusted, by_id, -1)
        rows = np.where(rows < 0, _first_equal(self.contents, other.contents), rows)
        rows = np.where(rows < 0, _first_equal(self.worldwide, other.worldwide), rows)
        left = np.flatnonzero(rows < 0)
        for ours, alike in _look_alike(self.appearances[left], other.appearances):
            rows[left[ours]] = alike
        return rows


def copies(photos: pd.DataFrame) -> np.ndarray:
    """(photos,): a number that a photo shares with its copies in the same table."""
    known = Identities.of(photos)
    pairs = [_with_the_first(known.contents), _with_the_first(known.worldwide)]
    pairs += _look_alike(known.appearances, known.appearances)
    return _connected(len(photos), pairs)


def units(photos: pd.DataFrame) -> np.ndarray:
    """(photos,): a number for each unit of chance, which is a `group` or a single photo, with all
    their copies. A unit shares a split, and intervals resample it whole."""
    groups = photos.reindex(columns=["group"], fill_value="").group
    numbers = np.where(groups == "", np.arange(len(photos)), len(photos) + pd.factorize(groups)[0])
    return units_of_both(copies(photos), numbers)


def units_of_both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From two numberings of the same photos: those that share either number share one."""
    return _connected(len(first), [_with_the_first(first + 1), _with_the_first(second + 1)])


def shortened(digests: Iterable[str]) -> np.ndarray:
    """To 60 bits."""
    return np.array([int(digest[:15], 16) if digest else UNKNOWN for digest in digests], np.int64)


def _hashed(names: Iterable[str]) -> np.ndarray:
    return shortened(name and hashlib.sha256(name.encode()).hexdigest() for name in names)


def _first_equal(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    values, first = np.unique(among, return_index=True)
    rows = np.append(first, -1)[pd.Index(values).get_indexer(wanted)]
    return np.where(wanted == UNKNOWN, -1, rows)


def _with_the_first(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(keys != UNKNOWN)
    return rows, _first_equal(keys[rows], keys)


def _connected(count: int, pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.hstack([np.stack(pair) for pair in pairs])  # (2, pairs)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (count, count))
    return connected_components(graph, directed=False)[1]


def _look_alike(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows of both whose hashes are near. Only pairs that agree wholly in one of 16 parts of the
    hash are compared, so that the time grows with the photos and not with their square."""
    ours = np.flatnonzero(first.any(1))
    theirs = np.unique(second, axis=0, return_index=True)[1]
    theirs = theirs[second[theirs].any(1)]
    our_parts, their_parts = _parts(first[ours]), _parts(second[theirs])
    for part in range(16):
        index = pd.DataFrame({"key": their_parts[:, part], "theirs": theirs})
        for start in range(0, len(ours), HASHES_AT_ONCE):
            some = slice(start, start + HASHES_AT_ONCE)
            pairs = pd.DataFrame({"key": our_parts[some, part], "ours": ours[some]}).merge(index)
            left, right = pairs.ours.to_numpy(), pairs.theirs.to_numpy()
            distance = np.bitwise_count((first[left] ^ second[right]).view(np.uint64)).sum(1)
            yield left[distance <= MAX_HASH_DISTANCE], right[distance <= MAX_HASH_DISTANCE]


def _parts(hashes: np.ndarray) -> np.ndarray:
    """(photos, 16). The bits are a square of frequencies, and each part takes one from every row
    and column, since neighbours tend to be alike."""
    bits = np.unpackbits(hashes.view(np.uint8), axis=1).reshape(-1, 16, 16)
    rows = np.arange(16)
    diagonals = bits[:, rows, (rows + rows[:, None]) % 16]
    return np.ascontiguousarray(np.packbits(diagonals, axis=2)).view(np.uint16)[..., 0]
