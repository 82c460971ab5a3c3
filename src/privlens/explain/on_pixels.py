"""Is an explanation true of the photo? The object that it names is removed from the picture, and so
is another of like size. If the explanation holds, the first removal lowers the probability more.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from privlens.core.geometry import intersection_over_union, pixel_corners, widened
from privlens.core.regions import Box, Region
from privlens.images.filling import filled_from_outside
from privlens.images.photos import Photo

LIKE_SIZE = 2  # neither object covers more than this many times what the other does
MOST_SHARED = 0.25  # of the named object, that goes when the other is removed
MARGIN = 0.05  # of a box's size, on each side
SAME_OBJECT = 0.5  # intersection over union
GRID = (128, 128)  # on which areas are measured


class Scored(NamedTuple):
    """What has one score: a box, or all boxes of a category."""

    category: str
    score: float
    boxes: list[Box]  # as shares of the photo


def scored_objects(boxes: pd.DataFrame) -> Iterator[Scored]:
    """From one photo's boxes, each with its `score` and the number of the `object` that has it."""
    for _, own in boxes.groupby("object", sort=False):
        edges = own[["left", "top", "width", "height"]].itertuples(index=False, name=None)
        yield Scored(own.category.iloc[0], float(own.score.iloc[0]), list(edges))


def named_and_other(objects: list[Scored]) -> tuple[Scored, Scored] | None:
    """The one that speaks most for private, and the one nearest to it in size. None if there is no
    such pair. The other's own score has no part in the choice."""
    named = max(objects, key=lambda each: each.score)
    covered, others = _mask(named, GRID), []
    for other in objects:
        own = _mask(other, GRID)
        ratio = max(own.sum(), covered.sum()) / max(min(own.sum(), covered.sum()), 1)
        if ratio <= LIKE_SIZE and (own & covered).sum() <= MOST_SHARED * covered.sum():
            others.append((ratio, other))
    return (named, min(others, key=lambda pair: pair[0])[1]) if others and named.score > 0 else None


def without(photo: Photo, removed: Scored) -> Photo:
    """Filled in from the surroundings: a detector would take a grey box for a thing."""
    detailed = photo.in_detail and without(photo.in_detail, removed)
    pixels = filled_from_outside(np.asarray(photo.image), _mask(removed, photo.image.size))
    return Photo(Image.fromarray(pixels), photo.size, detailed)


def is_still_seen(removed: Scored, found: list[Region], size: tuple[int, int]) -> bool:
    return any(
        intersection_over_union(np.multiply(box, size * 2).tolist(), region.box) >= SAME_OBJECT
        for region in found
        if region.kind == removed.category
        for box in removed.boxes
    )


def _mask(scored: Scored, size: tuple[int, int]) -> np.ndarray:
    """(height, width)."""
    mask = np.zeros(size[::-1], bool)
    for shares in scored.boxes:
        box = np.multiply(shares, size * 2).tolist()
        left, top, right, bottom = pixel_corners(
            widened(box, MARGIN * box[2], MARGIN * box[3]), size
        )
        mask[top:bottom, left:right] = True
    return mask
