"""A photo's copy: at full resolution, with only what is needed to show it, and regions filled."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from privlens.core.geometry import pixel_corners
from privlens.core.regions import Region
from privlens.images.colours import is_hdr, profile_for_a_copy
from privlens.images.embedded import handler_of
from privlens.images.formats import png
from privlens.images.orientation import orientation_of, turned
from privlens.images.photos import FORMATS, decoding

FILL = "#303030"  # opaque, since text can be recovered from a blur or a mosaic
SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {},
    "WEBP": {"lossless": True, "quality": 20, "exact": True},  # here, quality is only the effort
    "AVIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "GIF": {},
    "BMP": {},
}
AS_JPEG = ("HEIF", "MPO")


class Copy(NamedTuple):
    data: bytes
    losses: list[str]  # what the original shows and the copy does not, in words


def make_copy(data: bytes, regions: Sequence[Region] = ()) -> Copy:
    """With no region to fill, a JPEG or PNG keeps its exact pixels. Raises `UnreadablePhoto`."""
    with decoding():
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        profile, losses = profile_for_a_copy(image, data), _lost_frames(image)
        may_keep_pixels = not regions and not _has_pixels_under_transparency(image)
        if may_keep_pixels and (stripped := handler_of(image).stripped(data, image, profile)):
            return Copy(stripped, losses)
        kind = "JPEG" if image.format in AS_JPEG else str(image.format)
        options = SAVING[kind] | _what_shows_it(image, data, profile)
        losses += _lost_depth(image, data)
        if image.info.get("default_image"):  # an animated PNG's stand-in, which no viewer shows
            image.seek(1)
        image.load()
        image = _plain(turned(image, orientation_of(image)), kind)
        for region in regions:
            _fill(image, region)
        image.info = {}
        image.save(stream := io.BytesIO(), kind, **options)
        return Copy(stream.getvalue(), losses)


def _lost_frames(image: Image.Image) -> list[str]:
    frames = getattr(image, "n_frames", 1) - bool(image.info.get("default_image"))
    if frames == 1 or image.format == "MPO":  # a camera's further pictures are previews
        return []
    return [f"only the first of its {frames} pictures is copied"]


def _lost_depth(image: Image.Image, data: bytes) -> list[str]:
    """Pillow holds more than 8 bits only of grey."""
    if is_hdr(image, data):
        return ["its high dynamic range is lost, so the copy looks paler"]
    bits = image.info.get("bit_depth", 8)
    if image.format == "PNG":
        bits = data[24]
    elif image.format == "TIFF":
        bits = np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8))
    return [f"its {bits} bits a colour become 8"] if bits > 8 and not _is_deep(image) else []


def _what_shows_it(image: Image.Image, data: bytes, profile: bytes | None) -> dict[str, Any]:
    """Pillow's options for keeping its colours and its size in print."""
    options: dict[str, Any] = {"icc_profile": profile} if profile else {}
    if all(1 <= value < 2**16 - 1 for value in image.info.get("dpi", [0])):
        options["dpi"] = tuple(map(float, image.info["dpi"]))
    if image.format == "PNG":
        options["pnginfo"] = PngInfo()
        for kind, content, _ in png.chunks(data):
            if len(content) == png.COLOURS.get(kind):
                options["pnginfo"].add(kind, content)
        if _is_deep(image) and "transparency" in image.info:
            options["transparency"] = image.info["transparency"]
    return options


def _is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _has_pixels_under_transparency(image: Image.Image) -> bool:
    """Where one colour stands for transparent, there are none."""
    if not image.has_transparency_data or image.mode not in ("RGBA", "LA", "P"):
        return False
    return image.convert("RGBA").getchannel("A").getextrema()[0] == 0


def _plain(image: Image.Image, kind: str) -> Image.Image:
    """A new image without a palette, and with only white under what is fully transparent."""
    if _is_deep(image):
        return image.copy()
    if not image.has_transparency_data:
        return image.convert({"L": "L", "1": "L", "CMYK": "CMYK"}.get(image.mode, "RGB"))
    image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    alpha = image.getchannel("A")
    if kind == "JPEG":
        return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, "white"), alpha)
    image.paste("#ffffff00", mask=alpha.point([255] + [0] * 255))
    return image


def _fill(image: Image.Image, region: Region) -> None:
    left, top, right, bottom = pixel_corners(region.box, image.size)
    patch = Image.new("RGB", (right - left, bottom - top), FILL)
    patch = Image.new(image.mode, patch.size) if _is_deep(image) else patch.convert(image.mode)
    mask = None
    if region.outline:
        mask = Image.new("1", patch.size)
        ImageDraw.Draw(mask).polygon([(x - left, y - top) for x, y in region.outline], 1, 1)
    image.paste(patch, (left, top), mask)
