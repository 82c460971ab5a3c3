"""What a file's metadata gives away. Only the kind of each thing is named, never its value."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from privlens.images.hidden import holds_a_video
from privlens.images.metadata import has_position
from privlens.images.photos import FORMATS

Tag = ExifTags.Base
OWNER_TAGS = (Tag.Artist, Tag.Copyright, Tag.CameraOwnerName, Tag.XPAuthor)
SERIAL_TAGS = (Tag.BodySerialNumber, Tag.LensSerialNumber, Tag.CameraSerialNumber)
IPTC_OWNER = ((2, 80), (2, 116))  # by-line, copyright
# Each of these XMP properties counts if it has a value, as an attribute or within elements.
HAS_VALUE = rb"""(\s*=\s*["'][^"'\s]|>(\s*<rdf:[^<>]*>)*\s*[^<\s])"""
XMP_OWNER = re.compile(rb"[<\s](dc:creator|dc:rights|tiff:Artist|\w+:\w*OwnerName)" + HAS_VALUE)
XMP_SERIAL = re.compile(rb"[<\s]\w+:\w*SerialNumber" + HAS_VALUE)
XMP_FACES = re.compile(rb"[<\s](mwg-rs:Name|\w+:PersonDisplayName|\w+:PersonInImage)" + HAS_VALUE)
JPEG_START = b"\xff\xd8\xff"


def giveaways(source: Path | Image.Image | bytes) -> list[str]:
    """Notes for a scan. Damaged metadata says nothing."""
    notes = []
    with suppress(Exception):  # decoders raise many kinds of error
        if isinstance(source, Image.Image):
            notes = _of_image(source)
        else:
            stream = io.BytesIO(source) if isinstance(source, bytes) else source
            with Image.open(stream, formats=FORMATS) as image:
                notes = _of_image(image)
    if isinstance(source, Path) and holds_a_video(source):
        notes.append("it also holds a video, which was not looked at")
    return notes


def _of_image(image: Any) -> list[str]:
    tags: dict[Any, Any] = {}
    with suppress(Exception):
        tags.update(image.getexif())  # first, as it reads a PNG to its end
        tags.update(image.getexif().get_ifd(ExifTags.IFD.Exif))
    with suppress(Exception):
        tags.update(IptcImagePlugin.getiptcinfo(image) or {})
    tags.update(image.info)
    xmp = image.info.get("xmp") or b""
    xmp = xmp.encode() if isinstance(xmp, str) else xmp

    def has(*names: object) -> bool:
        values = (tags.get(name, "") for name in names)
        texts = (v.decode("latin-1") if isinstance(v, bytes) else str(v) for v in values)
        return any(text.strip(" \0") for text in texts)

    given = {
        "GPS position": has_position(image),
        "owner's name": has(*OWNER_TAGS, *IPTC_OWNER, "Author") or XMP_OWNER.search(xmp),
        "serial number": has(*SERIAL_TAGS) or XMP_SERIAL.search(xmp),
        "named faces": XMP_FACES.search(xmp),
        "thumbnail": _has_thumbnail(image, xmp),
    }
    return [f"{name} in the metadata" for name, is_given in given.items() if is_given]


def _has_thumbnail(image: Image.Image, xmp: bytes) -> bool:
    """It may still show what has since been cropped or painted over."""
    blocks = [image.info.get("exif") or b"", *(data for _, data in getattr(image, "applist", ()))]
    return (
        any(JPEG_START in block for block in blocks if not block.startswith(b"ICC_PROFILE"))
        or bool(image.info.get("thumbnails"))
        or b"xmpGImg:image" in xmp
    )
