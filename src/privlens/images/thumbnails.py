"""Small pictures for reports, with what is sensitive in them made unrecognisable."""

import base64
import io
import math
from collections.abc import Iterable, Sequence

from PIL import Image

from privlens.core.geometry import pixel_corners
from privlens.core.regions import Box
from privlens.images.photos import Photo

BLOCKS_ACROSS = 7
OVERHANG = 0.05  # of the photo's size, by which a detector that does not clip may pass its edge


def fits(box: Sequence[float], size: tuple[int, int]) -> bool:
    """Whether this can be a box in pixels of a photo of that size. False for NaN."""
    left, top, width, height = box
    return all(
        length > 0 and start >= -OVERHANG * whole and start + length <= (1 + OVERHANG) * whole
        for start, length, whole in ((left, width, size[0]), (top, height, size[1]))
    )


def thumbnail(photo: Photo, side: int, obscured: Iterable[Box] = ()) -> Image.Image:
    """A box that does not fit the photo, such as `NO_BOX`, obscures the whole picture."""
    image = photo.image.copy()
    image.thumbnail((side, side))
    scale = image.width / photo.size[0]
    for box in obscured:
        left, top, width, height = box if fits(box, photo.size) else (0, 0, *photo.size)
        corners = pixel_corners(
            (scale * left, scale * top, scale * width, scale * height), image.size
        )
        if corners[0] < corners[2] and corners[1] < corners[3]:
            part = image.crop(corners)
            coarse = part.reduce(math.ceil(max(part.size) / BLOCKS_ACROSS))
            image.paste(coarse.resize(part.size, Image.Resampling.NEAREST), corners[:2])
    image.info.clear()  # no metadata, such as a GPS position, goes along
    return image


def data_url(image: Image.Image, quality: int = 65) -> str:
    stream = io.BytesIO()
    # A chart has a palette. It is both sharper and smaller without loss.
    image.save(stream, "WEBP", quality=quality, method=1, lossless=image.mode == "P")
    return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()
