"""What a photo's metadata gives away. Only the kind of each thing is named, never its value."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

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
# As an attribute or an element, and not zero. Drones write "GpsLatitude".
POSITION_IN_XMP = re.compile(rb"""(?i)[:<]GPS(?:Lat|Long)itude\s*(?:=\s*["']|>)[^"'<]{0,40}[1-9]""")
LARGEST_SIDECAR = 20_000_000


def metadata_kinds(image: Image.Image, blocks: Iterable[bytes] = ()) -> list[str]:
    """`blocks` are the file's metadata as it is stored, of which Pillow reads only a part.
    Damaged metadata says nothing, and never costs the photo."""
    stated = {name for name, value in _entries(image) if _text(value).strip(" \0\n")}
    kinds = [POSITION] if has_position(image, blocks) else []
    kinds += [kind for kind, names in NAMES.items() if stated.intersection(names)]
    if describes_a_device(image.info.get("icc_profile") or b""):
        kinds.append("names in the colour profile")
    return kinds


def has_a_sidecar_with_a_position(photo: Path) -> bool:
    """Photo managers export such a file beside the photo, and it is easily shared along with it."""
    for name in (photo.name, photo.stem):
        for suffix in (".xmp", ".XMP"):
            sidecar = photo.with_name(name + suffix)
            with suppress(OSError):
                if sidecar.is_file():
                    with sidecar.open("rb") as stream:
                        if POSITION_IN_XMP.search(stream.read(LARGEST_SIDECAR)):
                            return True
    return False


def has_position(image: Image.Image, blocks: Iterable[bytes] = ()) -> bool:
    with suppress(Exception):  # decoders raise many kinds of error
        if _is_in_exif(image.getexif()):
            return True
    every = [
        *blocks,
        *_raw_profiles(image),
        _text(image.info.get("xmp", "")).encode(errors="replace"),
    ]
    for block in every:
        with suppress(Exception):
            if block.startswith(b"Exif\0\0"):
                exif = Image.Exif()
                exif.load(block)
                if _is_in_exif(exif):
                    return True
    return any(map(POSITION_IN_XMP.search, every))


def _is_in_exif(exif: Image.Exif) -> bool:
    """Cameras without a fix write zeros or NaN."""
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude):
        parts = gps.get(tag, ())
        if any(n and math.isfinite(n) for n in (parts if isinstance(parts, tuple) else [parts])):
            return True
    return False


def _raw_profiles(image: Image.Image) -> Iterator[bytes]:
    """ImageMagick puts metadata into a PNG's texts: a name, a length, and hexadecimal digits."""
    for name, text in image.info.items():
        if str(name).startswith("Raw profile type"):
            with suppress(ValueError):
                yield bytes.fromhex("".join(_text(text).split()[2:]))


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
