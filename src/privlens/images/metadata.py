"""What a photo's metadata gives away. Only the kind of each thing is named, never its value."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image, IptcImagePlugin

from privlens.images.colours import describes_a_device

Tag = ExifTags.Base
POSITION = "GPS position"
# By kind: EXIF's tags, IPTC's records, and the names of PNG's texts and XMP's properties.
NAMES: dict[str, tuple[object, ...]] = {
    "place": (
        *((2, 90), (2, 92), (2, 95), (2, 101)),
        *("City", "Location", "Sublocation", "State", "Country", "CountryName"),
    ),
    "owner's name": (
        *(Tag.Artist, Tag.Copyright, Tag.CameraOwnerName, Tag.XPAuthor, (2, 80), (2, 116)),
        *("Author", "creator", "rights", "Artist", "OwnerName", "CameraOwnerName"),
    ),
    "contact details": ((2, 118), "CiAdrExtadr", "CiAdrCity", "CiEmailWork", "CiTelWork"),
    "caption": (Tag.XPComment, (2, 120), "description"),
    "serial number": (
        *(Tag.BodySerialNumber, Tag.LensSerialNumber, Tag.CameraSerialNumber),
        *("SerialNumber", "BodySerialNumber", "LensSerialNumber"),
    ),
    "named faces": ("RegionList Name", "PersonDisplayName", "PersonInImage"),
}


def metadata_kinds(image: Image.Image) -> list[str]:
    """Damaged metadata says nothing, and never costs the photo."""
    stated = {name for name, value in _entries(image) if _text(value).strip(" \0\n")}
    kinds = [POSITION] if has_position(image) else []
    kinds += [kind for kind, names in NAMES.items() if stated.intersection(names)]
    if describes_a_device(image.info.get("icc_profile") or b""):
        kinds.append("names in the colour profile")
    return kinds


def has_position(image: Image.Image) -> bool:
    """Whether EXIF or XMP holds one. Cameras without a fix write zeros or NaN."""
    with suppress(Exception):  # decoders raise many kinds of error
        gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude):
            parts = gps.get(tag, ())
            if any(
                n and math.isfinite(n) for n in (parts if isinstance(parts, tuple) else [parts])
            ):
                return True
    return any(  # drones write "GpsLatitude"
        name.lower() in ("gpslatitude", "gpslongitude") and re.search("[1-9]", value)
        for name, value in xmp_properties(image)
    )


def _entries(image: Image.Image) -> Iterator[tuple[object, object]]:
    with suppress(Exception):
        yield from image.getexif().items()  # first, as it reads a PNG to its end
        yield from image.getexif().get_ifd(ExifTags.IFD.Exif).items()
    with suppress(Exception):
        yield from (IptcImagePlugin.getiptcinfo(image) or {}).items()  # type: ignore[arg-type]
    yield from image.info.items()
    yield from xmp_properties(image)


def xmp_properties(image: Image.Image) -> Iterator[tuple[str, str]]:
    with suppress(Exception):
        yield from _properties(image.getxmp(), [])


def _properties(value: object, path: list[str]) -> Iterator[tuple[str, str]]:
    """Each value under its property's name. That of a face's region is "RegionList Name"."""
    if isinstance(value, dict):
        for name, inner in value.items():
            is_structure = name in ("Description", "Bag", "Seq", "Alt", "li", "text")
            if name not in ("lang", "parseType"):
                yield from _properties(inner, path if is_structure else [*path, name])
    elif isinstance(value, list):
        for inner in value:
            yield from _properties(inner, path)
    elif value and path:
        yield " ".join(path[-2:]) if path[-1] == "Name" else path[-1], str(value)


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
