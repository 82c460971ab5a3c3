"""A photo's copy: at full resolution, with only what is needed to show it, and regions filled."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from privlens.core.regions import Region
from privlens.images.colours import is_hdr, profile_for_a_copy
from privlens.images.credit import Kept, credit_of, kept_metadata
from privlens.images.embedded import handler_of
from privlens.images.formats import png
from privlens.images.orientation import orientation_of, turned
from privlens.images.painting import Style, is_deep, paint
from privlens.images.photos import FORMATS, decoding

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


class Finish(NamedTuple):
    style: Style = "solid"
    keeps_credit: bool = False


PLAIN_FINISH = Finish()


def make_copy(data: bytes, regions: Sequence[Region] = (), finish: Finish = PLAIN_FINISH) -> Copy:
    """With no region to fill, a JPEG or PNG keeps its exact pixels. Raises `UnreadablePhoto`."""
    with decoding():
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        profile, losses = profile_for_a_copy(image, data), _lost_frames(image)
        may_keep_pixels = not regions and not _has_pixels_under_transparency(image)
        credit = credit_of(image) if finish.keeps_credit else {}
        if may_keep_pixels:
            kept = kept_metadata(credit, orientation_of(image))
            if stripped := handler_of(image).stripped(data, image, profile, kept):
                return Copy(stripped, losses)
        kind = "JPEG" if image.format in AS_JPEG else str(image.format)
        options = SAVING[kind] | _what_shows_it(image, data, profile)
        losses += _lost_depth(image, data)
        if credit and kind in ("GIF", "BMP"):
            losses.append(f"a {kind} file cannot hold the credit")
        elif credit:
            _add_credit(options, kind, kept_metadata(credit))
        if image.info.get("default_image"):  # an animated PNG's stand-in, which no viewer shows
            image.seek(1)
        image.load()
        image = _plain(turned(image, orientation_of(image)), kind)
        paint(image, regions, finish.style)
        image.info = {}
        image.save(stream := io.BytesIO(), kind, **options)
        return Copy(stream.getvalue(), losses)


def _add_credit(options: dict[str, Any], kind: str, kept: Kept) -> None:
    options["exif"] = kept.exif
    if kind == "PNG":
        options["pnginfo"].add(b"iTXt", png.XMP + kept.xmp)
    elif kind == "TIFF":  # there, XMP is one more tag
        (tags := Image.Exif()).load(kept.exif)
        options["tiffinfo"] = {ExifTags.Base.XMLPacket: kept.xmp}
        options["tiffinfo"] |= {tag: text.encode("latin-1") for tag, text in tags.items()}
    else:
        options["xmp"] = kept.xmp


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
    return [f"its {bits} bits a colour become 8"] if bits > 8 and not is_deep(image) else []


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
        if is_deep(image) and "transparency" in image.info:
            options["transparency"] = image.info["transparency"]
    return options


def _has_pixels_under_transparency(image: Image.Image) -> bool:
    """Where one colour stands for transparent, there are none."""
    if not image.has_transparency_data or image.mode not in ("RGBA", "LA", "P"):
        return False
    return image.convert("RGBA").getchannel("A").getextrema()[0] == 0


def _plain(image: Image.Image, kind: str) -> Image.Image:
    """A new image without a palette, and with only white under what is fully transparent."""
    if is_deep(image):
        return image.copy()
    if not image.has_transparency_data:
        return image.convert({"L": "L", "1": "L", "CMYK": "CMYK"}.get(image.mode, "RGB"))
    image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    alpha = image.getchannel("A")
    if kind == "JPEG":
        return Image.composite(image.convert("RGB"), Image.new("RGB", image.size, "white"), alpha)
    image.paste("#ffffff00", mask=alpha.point([255] + [0] * 255))
    return image
