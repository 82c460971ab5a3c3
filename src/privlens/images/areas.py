"""The parts of a picture that are worth a closer look."""

from collections.abc import Iterable

import cv2
import numpy as np

from privlens.core.geometry import pixel_corners
from privlens.core.regions import Box

Corners = tuple[int, int, int, int]  # left, top, right, bottom
CELL = 8  # pixels


def as_box(area: Corners) -> Box:
    return area[0], area[1], area[2] - area[0], area[3] - area[1]


def merged_areas(boxes: Iterable[Box], size: tuple[int, int]) -> list[Corners]:
    """Rectangles that hold all the boxes, and do not touch each other."""
    mask = np.zeros((size[1] // CELL + 1, size[0] // CELL + 1), np.uint8)
    for box in boxes:
        left, top, right, bottom = pixel_corners(box, size)
        if left < right and top < bottom:
            mask[top // CELL : (bottom - 1) // CELL + 1, left // CELL : (right - 1) // CELL + 1] = 1
    while True:
        parts = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        if all(width * height == cells for _, _, width, height, cells in parts):
            break
        for left, top, width, height, _ in parts:
            mask[top : top + height, left : left + width] = 1
    return [
        (CELL * x, CELL * y, min(CELL * (x + w), size[0]), min(CELL * (y + h), size[1]))
        for x, y, w, h, _ in parts
    ]
