"""Paints regions out of a picture, in place. Nothing that was under the paint shapes the result."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from privlens.core.geometry import pixel_corners, widened
from privlens.core.regions import Region
from privlens.images.areas import Corners, merged_areas
from privlens.images.filling import filled_from_outside

Style = Literal["solid", "soft"]
FILL = "#303030"  # opaque, since text can be recovered from a blur or a mosaic
FILL_ON_DARK = "#b0b8c0"
# The ground is dark if this share of the pixels around the covers is darker than that, of 255.
MIN_DARK_SHARE, MAX_DARK = 0.75, 72
GROUND_WIDTH = 6  # pixels
SOFT_SIDE = 384  # at which the soft filling of an area is computed


def is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def paint(image: Image.Image, regions: Sequence[Region], style: Style) -> None:
    fill = FILL_ON_DARK if regions and _lie_on_dark_ground(image, regions) else FILL
    for region in regions:
        corners = pixel_corners(region.box, image.size)
        mask = _mask([region], corners)
        patch = Image.new("RGB", mask.size, fill)
        patch = Image.new(image.mode, patch.size) if is_deep(image) else patch.convert(image.mode)
        image.paste(patch, corners[:2], mask)
    if style == "soft":  # only now, when what was under the paint is gone
        margins = (8 + 0.1 * max(region.box[2:]) for region in regions)
        around = (widened(r.box, by, by) for r, by in zip(regions, margins, strict=True))
        for area in merged_areas(around, image.size):
            _soften(image, area, _mask(regions, area))


def _lie_on_dark_ground(image: Image.Image, regions: Sequence[Region]) -> bool:
    """By the pixels just outside their boxes, so that what they hide has no part in it."""
    if is_deep(image):
        return False
    boxes = [region._replace(outline=None) for region in regions]
    around = [box._replace(box=widened(box.box, GROUND_WIDTH, GROUND_WIDTH)) for box in boxes]
    levels = np.zeros(256)
    for area in merged_areas((each.box for each in around), image.size):
        ground = ImageChops.logical_xor(_mask(around, area), _mask(boxes, area))
        levels += image.crop(area).convert("L").histogram(ground)
    return bool(levels[:MAX_DARK].sum() > MIN_DARK_SHARE * levels.sum())


def _mask(regions: Sequence[Region], area: Corners) -> Image.Image:
    mask = Image.new("1", (area[2] - area[0], area[3] - area[1]))
    for region in regions:
        x, y, width, height = region.box
        left, top, right, bottom = pixel_corners(
            (x - area[0], y - area[1], width, height), mask.size
        )
        own = Image.new("1", (right - left, bottom - top), not region.outline)
        if region.outline:
            points = [(x - area[0] - left, y - area[1] - top) for x, y in region.outline]
            ImageDraw.Draw(own).polygon(points, 1, 1)
        mask.paste(1, (left, top), own)
    return mask


def _soften(image: Image.Image, area: Corners, mask: Image.Image) -> None:
    scale = min(1, SOFT_SIDE / max(mask.size))
    size = max(1, round(scale * mask.width)), max(1, round(scale * mask.height))
    small = image.crop(area).resize(size, Image.Resampling.BOX)
    holes = np.asarray(mask.convert("L").resize(size, Image.Resampling.BOX)) > 0
    if not holes.all():  # or there is nothing to take colours from, and it stays solid
        pixels = filled_from_outside(np.atleast_3d(np.asarray(small)), holes)
        soft = Image.frombytes(small.mode, size, pixels.tobytes())
        image.paste(soft.resize(mask.size, Image.Resampling.BILINEAR), area[:2], mask)
