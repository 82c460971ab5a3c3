"""A file's picture at full size, decoded once: to be known by, looked at and copied."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image

from privlens.images.hidden import looks_the_same
from privlens.images.orientation import orientation_of, turned
from privlens.images.painting import is_deep
from privlens.images.photos import (
    DETAIL_SIDE,
    FORMATS,
    Photo,
    as_photo,
    at_full_range,
    decoding,
    opened,
    refuse_the_unworkable,
    with_its_detail,
)
from privlens.images.unfinished_jpeg import completed

ROWS_AT_ONCE = 256  # when the pixels are hashed
AS_JPEG = ("HEIF", "MPO")


@dataclass(frozen=True)
class Picture:
    data: bytes  # the file's
    # Upright, without a palette, and with only white under what is fully transparent.
    pixels: Image.Image
    copy_format: str
    orientation: int
    had_pixels_under_transparency: bool

    @cached_property
    def id(self) -> str:
        """No name, folder or tag of the file has a part in it."""
        width, height = self.pixels.size
        digest = hashlib.sha256(f"{self.pixels.mode} {width} {height}".encode())
        for top in range(0, height, ROWS_AT_ONCE):
            strip = self.pixels.crop((0, top, width, min(top + ROWS_AT_ONCE, height)))
            digest.update(strip.tobytes())
        return digest.hexdigest()

    @cached_property
    def shown(self) -> Photo:
        return with_its_detail(self.pixels, as_photo(self.pixels, DETAIL_SIDE))

    def views(self, always_opaque_too: bool = False) -> list[Photo]:
        """As it is shown, and with full opacity if that shows more. Faint pixels can be read."""
        shown = self.shown
        if not self.pixels.has_transparency_data:
            return [shown, shown] if always_opaque_too else [shown]
        opaque = as_photo(self.pixels, DETAIL_SIDE, opaque=True)
        if always_opaque_too or not looks_the_same(opaque, shown):
            return [shown, opaque]
        return [shown]


def photo_bytes(path: Path) -> bytes:
    """Refuses a video before it is read into memory."""
    with opened(path) as stream:
        Image.open(stream, formats=FORMATS)
        stream.seek(0)
        return stream.read()


def decode(data: bytes) -> Picture:
    """Raises `UnreadablePhoto`."""
    with decoding():
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        refuse_the_unworkable(image)
        if image.info.get("default_image"):  # an animated PNG's stand-in, which no viewer shows
            image.seek(1)
        try:
            image.load()
        except OSError:
            if image.format == "JPEG" and (whole := completed(data)):
                return decode(whole)
            raise
        copy_format = "JPEG" if image.format in AS_JPEG else str(image.format)
        orientation = orientation_of(image)
        pixels = turned(_plain(at_full_range(image), copy_format), orientation)
        pixels.info = {"icc_profile": image.info.get("icc_profile")}
        is_hiding = _has_pixels_under_transparency(image)
        return Picture(data, pixels, copy_format, orientation, is_hiding)


def _has_pixels_under_transparency(image: Image.Image) -> bool:
    """Where one colour stands for transparent, there are none."""
    if not image.has_transparency_data or image.mode not in ("RGBA", "LA", "P"):
        return False
    return image.convert("RGBA").getchannel("A").getextrema()[0] == 0


def _plain(image: Image.Image, copy_format: str) -> Image.Image:
    if is_deep(image):
        return image.copy()
    if not image.has_transparency_data:
        return image.convert({"L": "L", "1": "L", "CMYK": "CMYK"}.get(image.mode, "RGB"))
    image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    alpha = image.getchannel("A")
    if copy_format == "JPEG":
        return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, "white"), alpha)
    image.paste("#ffffff00", mask=alpha.point([255] + [0] * 255))
    return image
