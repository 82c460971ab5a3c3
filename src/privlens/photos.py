"""The one way in which a file becomes pixels: upright, 8-bit RGB and of workable size."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps

from privlens.errors import PrivlensError

MAX_PIXELS = 256_000_000
# Photos shrink by whole factors while their longer side stays above this. No model looks closer.
WORKING_SIDE = 1600
# Pillow reads MPO as JPEG. Other formats stay out: some of them start external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif"}
    | {".avif", ".tif", ".tiff", ".gif", ".bmp"}
)
# Not decoded, but photos all the same: a folder's listing must not pass over them in silence.
RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".jxl"})

register_heif_opener()
# Pillow's own limit would refuse a 200-megapixel phone photo. Ours is checked below.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadablePhoto(PrivlensError):
    """The file is not a photo that can be decoded in full."""


class OversizedPhoto(UnreadablePhoto):
    def __init__(self) -> None:
        super().__init__(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    size: tuple[int, int]  # upright and before shrinking: what boxes refer to
    has_gps: bool


def read_photo(source: Path | BinaryIO, side: int = WORKING_SIDE) -> Photo:
    try:
        if not isinstance(source, Path):
            return _decode(source, side)
        if source.is_fifo():  # opening it would wait for ever
            raise UnreadablePhoto("not a regular file")
        with source.open("rb") as stream:
            return _decode(stream, side)
    except UnreadablePhoto:
        raise
    except Image.DecompressionBombError as error:
        raise OversizedPhoto from error
    except Image.UnidentifiedImageError as error:
        raise UnreadablePhoto("not a photo in a known format") from error
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise UnreadablePhoto(getattr(error, "strerror", None) or f"damaged: {error}") from error


def _decode(stream: BinaryIO, side: int) -> Photo:
    image: Image.Image = Image.open(stream, formats=FORMATS)
    longer, shorter = max(image.size), min(image.size)
    if longer * shorter > MAX_PIXELS:
        raise OversizedPhoto
    # The shorter side counts too, or a panorama would become a thread.
    factor = max(1, min(longer // side, 2 * shorter // side))
    target = max(1, longer // factor)
    if factor > 1 and image.format in ("JPEG", "MPO"):
        image.draft(None, (image.width // factor, image.height // factor))
    image.load()
    position = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    ImageOps.exif_transpose(image, in_place=True)
    size = (longer, shorter) if image.width >= image.height else (shorter, longer)
    image = _to_rgb(image)
    if (remaining := max(image.size) // target) > 1:
        image = image.reduce(remaining)
    return Photo(image, size, ExifTags.GPS.GPSLatitude in position)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow would clip deep grey at 255, which turns the photo white.
        values = np.asarray(image, dtype=np.float32)
        white = 65535 if image.mode.startswith("I;16") else max(float(values.max()), 1)
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        page = Image.new("RGB", image.size, "white")
        image = image.convert("RGBA")
        page.paste(image, mask=image)
        return page
    return image if image.mode == "RGB" else image.convert("RGB")


def find_photos(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield, in name order, the files below `folder` that are photos by name or by content.

    A folder that cannot be listed is yielded itself, so that it is reported as unreadable.
    """
    if (real := folder.resolve()) in _above:
        return
    try:
        names = sorted(entry.name for entry in os.scandir(folder))
    except OSError:
        yield folder
        return
    for name in names:
        path = folder / name
        if name.startswith("._"):  # macOS keeps a file's metadata under this name
            continue
        if path.is_dir():
            yield from find_photos(path, _above | {real})
        elif path.suffix.lower() in SUFFIXES | RAW_SUFFIXES or _starts_like_a_photo(path):
            yield path


def _starts_like_a_photo(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as stream:
            Image.open(stream, formats=FORMATS)
    except (Image.DecompressionBombError, PermissionError):
        return True
    except Exception:  # as above
        return False
    return True
