"""Arithmetic on boxes, each as left, top, width and height."""

from collections.abc import Iterable, Sequence
from math import ceil, floor

from privlens.core.regions import Box


def share_inside(box: Sequence[float], other: Sequence[float]) -> float:
    """How much of the first box's area lies within the second."""
    across, down = (
        max(0, min(box[n] + box[n + 2], other[n] + other[n + 2]) - max(box[n], other[n]))
        for n in (0, 1)
    )
    return across * down / max(box[2] * box[3], 1e-9)


def intersection_over_union(box: Sequence[float], other: Sequence[float]) -> float:
    shared = share_inside(box, other) * box[2] * box[3]
    return shared / max(box[2] * box[3] + other[2] * other[3] - shared, 1e-9)


def around(boxes: Iterable[Sequence[float]]) -> Box:
    """The smallest box that holds them all."""
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes), strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)


def widened(box: Sequence[float], across: float, down: float) -> Box:
    """By so many pixels on each side."""
    return box[0] - across, box[1] - down, box[2] + 2 * across, box[3] + 2 * down


def pixel_corners(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of all the pixels that a box touches, within a picture."""
    x, y, width, height = box
    left, right = (min(max(edge, 0), size[0]) for edge in (floor(x), ceil(x + width)))
    top, bottom = (min(max(edge, 0), size[1]) for edge in (floor(y), ceil(y + height)))
    return left, top, right, bottom
