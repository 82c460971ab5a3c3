"""How much lies under the paint. The painting itself is `images.copies.make_copy`."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from privlens.core.regions import Box, Outline, Region

MOST_POINTS = 512  # along each side, at which a share is measured


def painted_share(box: Box, regions: Sequence[Region], outline: Outline | None = None) -> float:
    """How much of a box, or of an outline within it, lies under the regions."""
    across, down = _points(box[0], box[2]), _points(box[1], box[3])
    is_painted = np.zeros((len(down), len(across)), bool)
    for region in regions:
        x, y, region_width, region_height = region.box
        rows, columns = (
            (y <= down) & (down < y + region_height),
            (x <= across) & (across < x + region_width),
        )
        if rows.any() and columns.any():
            is_painted |= (
                rows[:, None] & columns & _within(region.outline, box, (len(across), len(down)))
            )
    counts = _within(outline, box, (len(across), len(down)))
    return float((is_painted & counts).sum() / max(counts.sum(), 1))


def _points(start: float, length: float) -> np.ndarray:
    count = min(max(round(length), 1), MOST_POINTS)
    return start + (np.arange(count) + 0.5) * length / count


def _within(outline: Outline | None, box: Box, points: tuple[int, int]) -> np.ndarray:
    if not outline:
        return np.ones(points[::-1], bool)
    mask = Image.new("1", points)
    corners = [
        ((x - box[0]) * points[0] / box[2], (y - box[1]) * points[1] / box[3]) for x, y in outline
    ]
    ImageDraw.Draw(mask).polygon(corners, 1)
    return np.asarray(mask)


def scaled(region: Region, by: float) -> Region:
    left, top, width, height = (by * edge for edge in region.box)
    outline = region.outline and tuple((by * x, by * y) for x, y in region.outline)
    return region._replace(box=(left, top, width, height), outline=outline)
