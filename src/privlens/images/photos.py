"""The one way in which a file becomes pixels: upright, 8-bit sRGB and of workable size."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageCms
from PIL.TiffImagePlugin import TiffImageFile

from privlens.core.errors import PrivlensError
from privlens.images.orientation import orientation_of, turned
from privlens.images.unfinished_jpeg import completed

MAX_PIXELS = 256_000_000
# Past this, a network's shrunken input is less than one pixel across.
MAX_ASPECT_RATIO = 60
# Photos shrink by whole factors while their longer side stays above this. No model looks closer.
WORKING_SIDE = 1600
# To read text, a photo is decoded with this side instead: 12 megapixels stay whole.
DETAIL_SIDE = 2400
PIXELS_AT_ONCE = 2**24  # when transparency is removed
# Pillow reads MPO as JPEG. Other formats stay out: some of them start external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "BMP")

register_heif_opener()
# Pillow's own limit would refuse a 200-megapixel phone photo. Ours is checked below.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadablePhoto(PrivlensError):
    """The file is not a photo that can be decoded in full."""


class OversizedPhoto(UnreadablePhoto):
    def __init__(self, limit: str = f"{MAX_PIXELS // 10**6} megapixels") -> None:
        super().__init__(f"larger than the limit of {limit}")


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    size: tuple[int, int]  # upright and before shrinking: what boxes refer to
    in_detail: "Photo | None" = None  # the same with more pixels, if text is to be read in it


def read_photo(source: Path | BinaryIO | Image.Image, side: int = WORKING_SIDE) -> Photo:
    """A file's first frame, on white where it is transparent. Raises `UnreadablePhoto`."""
    if isinstance(source, Image.Image):
        with decoding():
            source.load()  # or it would be shrunk in place
            photo = as_photo(source, side)
            return replace(photo, image=photo.image.copy())
    return _decoded(source, side)[0]


def read_for_text(source: Path | BinaryIO | Image.Image) -> Photo:
    """`read_photo`, with `in_detail` if the photo had to be shrunk."""
    if isinstance(source, Image.Image):
        return with_its_detail(source, read_photo(source, DETAIL_SIDE))
    detail, decoded = _decoded(source, DETAIL_SIDE)
    return with_its_detail(decoded, detail)


def with_its_detail(decoded: Image.Image, detail: Photo) -> Photo:
    if _shrinking(detail.size, WORKING_SIDE) == 1:
        return detail
    return Photo(read_photo(decoded).image, detail.size, in_detail=detail)


def _decoded(source: Path | BinaryIO, side: int) -> tuple[Photo, Image.Image]:
    with opened(source) as stream:
        image: Image.Image = Image.open(stream, formats=FORMATS)
        try:
            return as_photo(image, side), image
        except OSError:
            stream.seek(0)
            if image.format == "JPEG" and (whole := completed(stream.read())):
                image = Image.open(io.BytesIO(whole), formats=FORMATS)
                return as_photo(image, side), image
            raise


def size_of(path: str) -> tuple[int, int] | None:
    """The upright size, from the header alone. None where there is no photo."""
    with suppress(UnreadablePhoto), opened(Path(path)) as stream:
        image = Image.open(stream, formats=FORMATS)
        refuse_camera_raw(image)
        is_on_its_side = orientation_of(image) > 4 and image.format != "TIFF"  # Pillow turns those
        return (image.height, image.width) if is_on_its_side else image.size
    return None


@contextmanager
def opened(source: Path | BinaryIO) -> Iterator[BinaryIO]:
    with decoding():
        if not isinstance(source, Path):
            yield source
        elif source.is_fifo():  # opening it would wait for ever
            raise UnreadablePhoto("not a regular file")
        else:
            with source.open("rb") as stream:
                yield stream


@contextmanager
def decoding() -> Iterator[None]:
    """Whatever goes wrong in here becomes an `UnreadablePhoto`."""
    try:
        yield
    except UnreadablePhoto:
        raise
    except Image.DecompressionBombError as error:
        raise OversizedPhoto from error
    except MemoryError as error:
        raise UnreadablePhoto("there is not enough memory to decode it") from error
    except Image.UnidentifiedImageError as error:
        raise UnreadablePhoto("not a photo in a known format") from error
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise UnreadablePhoto(getattr(error, "strerror", None) or f"damaged: {error}") from error


def as_photo(image: Image.Image, side: int = WORKING_SIDE, opaque: bool = False) -> Photo:
    """The current frame of an opened image. A JPEG that is not loaded yet is shrunk in place.
    `opaque` shows what lies under transparency."""
    refuse_the_unworkable(image)
    longer, shorter = max(image.size), min(image.size)
    factor = _shrinking(image.size, side)
    target = max(1, longer // factor)
    if factor > 1 and image.format in ("JPEG", "MPO"):
        image.draft(None, (image.width // factor, image.height // factor))
    image.load()
    profile = image.info.get("icc_profile")
    image = turned(at_full_range(image), orientation_of(image))
    size = (longer, shorter) if image.width >= image.height else (shorter, longer)
    remaining = max(1, max(image.size) // target)
    image = _in_8_bits(image)
    if image.has_transparency_data:
        image = _without_transparency(image, remaining, opaque)
    else:
        image = image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")
        image = image.reduce(remaining) if remaining > 1 else image
    return Photo(_to_srgb(image, profile), size)


def _shrinking(size: tuple[int, int], side: int) -> int:
    # The shorter side counts too, or a panorama would become a thread.
    return max(1, min(max(size) // side, 2 * min(size) // side))


def refuse_the_unworkable(image: Image.Image) -> None:
    """From its header alone."""
    refuse_camera_raw(image)
    if image.width * image.height > MAX_PIXELS:
        raise OversizedPhoto
    if max(image.size) > MAX_ASPECT_RATIO * min(image.size):
        raise OversizedPhoto(f"{MAX_ASPECT_RATIO} times as long as wide")


def refuse_camera_raw(image: Image.Image) -> None:
    """Most are TIFF files whose first picture is only a preview."""
    if isinstance(image, TiffImageFile) and image.tell() == 0:
        is_preview = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
        if is_preview or ExifTags.Base.DNGVersion in image.tag_v2:
            raise UnreadablePhoto("a camera's RAW file. Export it as a JPEG or TIFF first")


def at_full_range(image: Image.Image) -> Image.Image:
    """Pillow puts a TIFF's 12 bits of grey into the lowest of 16, where white is nearly black."""
    if isinstance(image, TiffImageFile) and image.tag_v2.get(ExifTags.Base.BitsPerSample) == (12,):
        return Image.fromarray(np.asarray(image) << 4)
    return image


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deep grey at 255, which turns the photo white."""
    if not (image.mode.startswith("I") or image.mode == "F"):
        return image
    values = np.asarray(image, dtype=np.float32)
    white = 65535 if image.mode.startswith("I;16") else max(float(values.max()), 1)
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _without_transparency(image: Image.Image, factor: int, opaque: bool) -> Image.Image:
    """On white, and shrunk by `factor`. Strip by strip, so that no second whole copy is made."""
    result = Image.new("RGB", (ceil(image.width / factor), ceil(image.height / factor)))
    rows = factor * max(1, PIXELS_AT_ONCE // image.width // factor)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height))).convert("RGBA")
        page = Image.new("RGB", strip.size, "white")
        page.paste(strip, mask=None if opaque else strip)
        result.paste(page.reduce(factor), (0, top // factor))
    return result


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    # A damaged profile, or one for other channels, is ignored, as viewers do.
    with suppress(OSError, ImageCms.PyCMSError):
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile)) if profile else None
        if own and not (own.profile.profile_description or "").startswith("sRGB"):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, own, srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
