"""A photo's copy: at full resolution, without metadata, and with regions filled in."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from privlens.core.boxes import Box
from privlens.images.metadata import TURNS, turn_to_upright
from privlens.images.photos import FORMATS, decoding, opened
from privlens.images.stripping import stripped_jpeg, stripped_png

FILL = "#303030"  # opaque, since text can be recovered from a blur or a mosaic
SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {},
    "WEBP": {"lossless": True, "quality": 20},  # here, quality is only the effort
    "AVIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "GIF": {},
    "BMP": {},
}
AS_JPEG = ("HEIF", "MPO")
ORIENTATIONS = {turn: number for number, turn in TURNS.items()}


class Copy(NamedTuple):
    data: bytes
    dropped_frames: int  # of an animation, or pages of a document


def format_of(path: Path) -> str:
    with opened(path) as stream:
        return Image.open(stream, formats=FORMATS).format or ""


def covered_copy(data: bytes, regions: Sequence[Box], redraw: bool = False) -> Copy:
    """`regions` are in pixels of the upright photo. Without any, a JPEG or PNG keeps its exact
    pixels, unless `redraw` asks to drop those under transparency. Raises `UnreadablePhoto`."""
    with decoding():
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        kind = "JPEG" if image.format in AS_JPEG else str(image.format)
        # A camera's further pictures are previews, which nobody will miss.
        dropped = 0 if image.format == "MPO" else getattr(image, "n_frames", 1) - 1
        if image.format in ("JPEG", "MPO", "PNG"):
            turn: Any = turn_to_upright(image)
            data = (stripped_png if kind == "PNG" else stripped_jpeg)(
                data, ORIENTATIONS.get(turn, 1)
            )
            if not (regions or redraw):
                return Copy(data, dropped)
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        image.load()
        profile, turn = image.info.get("icc_profile"), turn_to_upright(image)
        image = _plain(image.copy() if turn is None else image.transpose(turn), kind)
        for region in regions:
            _fill(image, region)
        image.info = {}
        stream = io.BytesIO()
        image.save(stream, kind, **SAVING[kind], **({"icc_profile": profile} if profile else {}))
        return Copy(stream.getvalue(), dropped)


def _plain(image: Image.Image, kind: str) -> Image.Image:
    """Without a palette, and with nothing under what is fully transparent."""
    if not image.has_transparency_data:
        is_plain = image.mode in ("RGB", "L", "CMYK", "F") or image.mode.startswith("I")
        return image if is_plain else image.convert("L" if image.mode == "1" else "RGB")
    image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    alpha = image.getchannel("A")
    if kind == "JPEG":
        return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, "white"), alpha)
    return Image.composite(image, Image.new(image.mode, image.size), alpha.point([0] + [255] * 255))


def _fill(image: Image.Image, region: Box) -> None:
    left, top, width, height = region
    corners = math.floor(left), math.floor(top), math.ceil(left + width), math.ceil(top + height)
    x0, y0, x1, y1 = np.clip(corners, 0, image.size * 2).tolist()
    patch = Image.new("RGB", (x1 - x0, y1 - y0), FILL)
    is_deep = image.mode == "F" or image.mode.startswith("I")
    image.paste(
        Image.new(image.mode, patch.size) if is_deep else patch.convert(image.mode), (x0, y0)
    )
