"""The one way of looking at a photo. The stages, `scan` and `Model.predict` all go through it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from privlens.core.regions import Box, Region
from privlens.images.photos import Photo

Search = Literal["objects", "concepts", "text", "faces", "outlines"]


@dataclass(frozen=True)
class Look:
    """What to look for, and how closely. By default, as for a verdict."""

    searches: frozenset[Search] = frozenset(["objects", "concepts", "text"])
    # Whether to look on after a first find. A verdict needs one plate, but a copy must hide all.
    is_thorough: bool = False
    text_areas: tuple[Box, ...] | None = None  # if text is to be read only there
    min_face_size: int = 0  # in pixels. If smaller faces do not matter, a coarser look will do


AS_FOR_A_VERDICT = Look()


@dataclass(frozen=True)
class Observation:
    """What the finders have found in one photo so far."""

    size: tuple[int, int]
    objects: list[Region] = field(default_factory=list)  # down to `STORED_CONFIDENCE`
    text: list[Region] = field(default_factory=list)  # lines, the details in them, and codes
    concepts: dict[str, float] = field(default_factory=dict)
    # (views, dimensions), the whole photo's first.
    embeddings: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    look: Look = AS_FOR_A_VERDICT


class Finder(Protocol):
    """Several threads may call it at once."""

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        """For each photo, what was `known` of it and what this finder adds."""
        ...


class Finders:
    """Several finders as one. Each is told what those before it have found."""

    def __init__(self, finders: Sequence[Finder]) -> None:
        self._finders = finders

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        for finder in self._finders:
            known = finder.find(photos, known)
        return known


def observe(
    finder: Finder, photos: list[Photo], look: Look = AS_FOR_A_VERDICT
) -> list[Observation]:
    """Photos of which nothing is known yet."""
    return finder.find(photos, [Observation(photo.size, look=look) for photo in photos])


def region_from_corners(kind: str, confidence: float, corners: list[float], photo: Photo) -> Region:
    """The corners are in the pixels of `photo.image`, which may have been shrunk."""
    limits = photo.size * 2
    scales = (photo.size[0] / photo.image.width, photo.size[1] / photo.image.height) * 2
    left, top, right, bottom = (
        min(max(value * scale, 0), limit)
        for value, scale, limit in zip(corners, scales, limits, strict=True)
    )
    box = round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)
    return Region(kind, round(confidence, 4), box)  # four decimals, as in the paper's detector
