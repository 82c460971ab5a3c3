"""Where a large photo can hold small print at all: where fine strokes stand out sharply.

Most of a phone's photo is sky, skin, wall or out of focus. This costs a fiftieth of searching it.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from privlens.images.areas import Corners

STROKE = 5  # pixels at half size. A letter's stroke is thinner
WORD = 9  # likewise: the side of the square over which strokes are averaged
LEAST_CONTRAST = 18  # that average, in levels of grey. Pale, blurred print of 16 pixels has 19
TILE, OVERLAP = 128, 24  # pixels at full size


def areas_with_strokes(image: Image.Image) -> list[Corners]:
    """Runs of tiles along each row, and a little more."""
    grey, brush = np.asarray(image.reduce(2).convert("L")), np.ones((STROKE, STROKE), np.uint8)
    # What a closing fills and an opening takes away: dark strokes, and light ones.
    strokes = cv2.subtract(
        *(cv2.morphologyEx(grey, how, brush) for how in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN))
    )
    stands_out = cv2.blur(strokes, (WORD, WORD)) >= LEAST_CONTRAST
    starts = (np.arange(0, side, TILE // 2) for side in grey.shape)
    for axis, own in enumerate(starts):
        stands_out = np.add.reduceat(stands_out, own, axis, np.int32)
    return list(_runs(stands_out >= WORD**2, image.size))


def _runs(tiles: np.ndarray, size: tuple[int, int]) -> Iterator[Corners]:
    for row, own in enumerate(tiles):
        edges = np.flatnonzero(np.diff(own, prepend=False, append=False))
        for start, end in TILE * edges.reshape(-1, 2):
            corners = np.add(
                (start, TILE * row, end, TILE * (row + 1)), OVERLAP * np.array([-1, -1, 1, 1])
            )
            left, top, right, bottom = corners.clip(0, size * 2).tolist()
            yield left, top, right, bottom
