"""A photo's copy: at full resolution, with only what is needed to show it, and regions filled."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from privlens.core.regions import Region
from privlens.images.colours import is_hdr, profile_for_a_copy
from privlens.images.embedded import handler_of
from privlens.images.formats import png
from privlens.images.kept_metadata import Kept, kept_metadata
from privlens.images.painting import Style, is_deep, paint
from privlens.images.photos import FORMATS, decoding
from privlens.images.pictures import Picture

SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {},
    "WEBP": {"lossless": True, "quality": 20, "exact": True},  # here, quality is only the effort
    "AVIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "GIF": {},
    "BMP": {},
}
# How Google, Apple and ISO 21496 name the second picture that makes a photo HDR.
GAIN_MAPS = (b"hdr-gain-map", b"hdrgainmap", b"urn:iso:std:iso:ts:21496")


class Copy(NamedTuple):
    data: bytes
    losses: list[str]  # what the original shows and the copy does not, in words


class Finish(NamedTuple):
    style: Style = "solid"
    metadata: tuple[str, ...] = ()  # the groups of tags that it keeps


PLAIN_FINISH = Finish()


def make_copy(
    picture: Picture, regions: Sequence[Region] = (), finish: Finish = PLAIN_FINISH
) -> Copy:
    """With no region to fill, a JPEG or PNG keeps its exact pixels. Raises `UnreadablePhoto`."""
    with decoding():
        data = picture.data
        header = Image.open(io.BytesIO(data), formats=FORMATS)
        profile = profile_for_a_copy(header, data)
        losses = _lost_frames(header)
        if any(mark in data for mark in GAIN_MAPS):
            losses.append("its gain map is lost, so the copy looks less bright on an HDR screen")
        if not regions and not picture.had_pixels_under_transparency:
            kept = kept_metadata(header, finish.metadata, picture.orientation)
            if stripped := handler_of(header).stripped(data, header, profile, kept):
                return Copy(stripped, losses)
        kind = picture.copy_format
        options = SAVING[kind] | _what_shows_it(header, data, profile)
        losses += _lost_depth(header, data)
        kept = kept_metadata(header, finish.metadata)
        if any(kept) and kind in ("GIF", "BMP"):
            losses.append(f"a {kind} file cannot hold the metadata that was to be kept")
        elif any(kept):
            _add_metadata(options, kind, kept)
        image = picture.pixels.copy()
        paint(image, regions, finish.style)
        image.info = {}
        image.save(stream := io.BytesIO(), kind, **options)
        return Copy(stream.getvalue(), losses)


def _add_metadata(options: dict[str, Any], kind: str, kept: Kept) -> None:
    if kind == "TIFF":  # there, EXIF's tags are the file's own, and XMP is one more
        tags = Image.Exif()
        tags.load(kept.exif)
        own: dict[int, Any] = {ExifTags.Base.XMLPacket: kept.xmp} if kept.xmp else {}
        for tag, value in tags.items():
            own[tag] = value.encode("latin-1") if isinstance(value, str) else value
        if ExifTags.IFD.Exif in tags:
            own[ExifTags.IFD.Exif] = tags.get_ifd(ExifTags.IFD.Exif)
            del options["compression"]  # Pillow's compressing writer cannot nest tags
        options["tiffinfo"] = own
        return
    options["exif"] = kept.exif
    if kept.xmp and kind == "PNG":
        options["pnginfo"].add(b"iTXt", png.XMP + kept.xmp)
    elif kept.xmp:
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
