"""Small pictures for reports, with the people in them made unrecognisable."""

import base64
import io
import math
from collections.abc import Iterable, Sequence

from PIL import Image

from privlens.images.photos import Photo

BLOCKS_ACROSS_A_PERSON = 7
OVERHANG = 0.05  # of the photo's size, by which a detector that does not clip may pass its edge


def fits(box: Sequence[float], size: tuple[int, int]) -> bool:
    """Whether this can be a box in pixels of a photo of that size. False for NaN."""
    left, top, width, height = box
    return all(
        length > 0 and start >= -OVERHANG * whole and start + length <= (1 + OVERHANG) * whole
        for start, length, whole in ((left, width, size[0]), (top, height, size[1]))
    )


def thumbnail(photo: Photo, side: int, people: Iterable[Sequence[float]] = ()) -> Image.Image:
    """`people` holds boxes. One that does not fit the photo obscures the whole picture."""
    image = photo.image.copy()
    image.thumbnail((side, side))
    scale = image.width / photo.size[0]
    for box in people:
        left, top, width, height = box if fits(box, photo.size) else (0, 0, *photo.size)
        corners = (
            max(0, math.floor(scale * left)),
            max(0, math.floor(scale * top)),
            min(image.width, math.ceil(scale * (left + width))),
            min(image.height, math.ceil(scale * (top + height))),
        )
        if corners[0] < corners[2] and corners[1] < corners[3]:
            part = image.crop(corners)
            coarse = part.reduce(math.ceil(max(part.size) / BLOCKS_ACROSS_A_PERSON))
            image.paste(coarse.resize(part.size, Image.Resampling.NEAREST), corners[:2])
    image.info.clear()  # no metadata, such as a GPS position, goes along
    return image


def data_url(image: Image.Image, quality: int = 65) -> str:
    stream = io.BytesIO()
    image.save(stream, "WEBP", quality=quality, method=1)
    return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()
