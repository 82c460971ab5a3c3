"""The metadata that a copy may keep: a panorama's projection, and if the user asks, the date, the
camera's settings and the credit.

Only the tags that are listed here are read, and each is checked and written anew. So a position,
a serial number or a maker's notes have no way into a copy.
"""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from html import escape
from typing import NamedTuple

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin
from PIL.TiffImagePlugin import IFDRational

from privlens.images.metadata import xmp_properties

Tag = ExifTags.Base
DATE, CAMERA, CREDIT = GROUPS = ("date", "camera", "credit")
# When it was taken, without the time zone, which says roughly where.
MOMENT = re.compile(r"([12]\d{3})[:-](\d\d)[:-](\d\d)[ T](\d\d:\d\d)(:\d\d)?", re.ASCII)
DATES_IN_XMP = ("DateTimeOriginal", "DateCreated", "CreateDate")
PRODUCT_NAMES = (Tag.Make, Tag.Model, Tag.LensMake, Tag.LensModel)
LONGEST_PRODUCT_NAME = 64
SERIAL_NUMBERS = (Tag.BodySerialNumber, Tag.LensSerialNumber, Tag.CameraSerialNumber)
SETTINGS_AS_FRACTIONS = (Tag.ExposureTime, Tag.FNumber, Tag.ExposureBiasValue, Tag.FocalLength)
SETTINGS_AS_INTEGERS = (
    Tag.ISOSpeedRatings,
    Tag.ExposureProgram,
    Tag.ExposureMode,
    Tag.MeteringMode,
    Tag.Flash,
    Tag.WhiteBalance,
    Tag.FocalLengthIn35mmFilm,
)
PROJECTIONS = ("equirectangular", "cylindrical")
EXTENTS = (
    *("FullPanoWidthPixels", "FullPanoHeightPixels"),
    *("CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels"),
    *("CroppedAreaLeftPixels", "CroppedAreaTopPixels"),
)
PIXELS = re.compile(r"-?[0-9]{1,6}")
LONGEST = 2000  # characters of each, as in IPTC. Together they then fit one segment of a JPEG


class Field(NamedTuple):
    exif: int
    iptc: tuple[int, int]
    png: str
    xmp_list: str


# By their names in XMP.
FIELDS = {
    "creator": Field(ExifTags.Base.Artist, (2, 80), "Author", "Seq"),
    "rights": Field(ExifTags.Base.Copyright, (2, 116), "Copyright", "Alt"),
    "description": Field(ExifTags.Base.ImageDescription, (2, 120), "Description", "Alt"),
}
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    ' xmlns:GPano="http://ns.google.com/photos/1.0/panorama/">'
    "{}</rdf:Description></rdf:RDF></x:xmpmeta>"
)


class Kept(NamedTuple):
    """The metadata that a copy gets. Both are written anew, never copied."""

    exif: bytes = b""
    xmp: bytes = b""


def credit_of(image: Image.Image) -> dict[str, list[str]]:
    """Each field from the first of XMP, IPTC, EXIF and PNG's texts that has it."""
    credit: dict[str, list[str]] = {}
    exif, iptc = {}, {}
    with suppress(Exception):  # decoders raise many kinds of error
        exif = dict(image.getexif())
    if isinstance(image, ImageFile.ImageFile):
        with suppress(Exception):
            iptc = IptcImagePlugin.getiptcinfo(image) or {}
    for name, field in FIELDS.items():
        in_xmp = [value for key, value in xmp_properties(image) if key == name]
        for stated in (
            in_xmp,
            iptc.get(field.iptc),
            exif.get(field.exif),
            image.info.get(field.png),
        ):
            values = stated if isinstance(stated, list) else [stated]
            if texts := [text for value in values if value and (text := _text(value))]:
                credit.setdefault(name, texts[: 10 if name == "creator" else 1])
    return credit


def kept_metadata(image: Image.Image, groups: Collection[str], orientation: int = 1) -> Kept:
    exif = Image.Exif()
    if orientation != 1:
        exif[Tag.Orientation] = orientation
    tags = _camera_of(image) if CAMERA in groups else {}
    if DATE in groups and (date := _date_of(image)):
        tags[Tag.DateTimeOriginal] = date
    exif.update({tag: tags.pop(tag) for tag in (Tag.Make, Tag.Model) if tag in tags})
    if tags:
        exif[ExifTags.IFD.Exif] = {Tag.ExifVersion: b"0232", **tags}
    credit = credit_of(image) if CREDIT in groups else {}
    properties = ""
    for name, texts in credit.items():
        field, share = FIELDS[name], LONGEST // len(texts)
        exif[field.exif] = "; ".join(text[:share] for text in texts).encode()
        language = ' xml:lang="x-default"' * (field.xmp_list == "Alt")
        items = "".join(f"<rdf:li{language}>{escape(text[:share])}</rdf:li>" for text in texts)
        properties += f"<dc:{name}><rdf:{field.xmp_list}>{items}</rdf:{field.xmp_list}></dc:{name}>"
    properties += _projection_of(image)
    xmp = XMP.format(properties).encode() if properties else b""
    return Kept(exif.tobytes() if exif else b"", xmp)


def _projection_of(image: Image.Image) -> str:
    """Without it, a panorama no longer shows as one. Its heading and its dates are left out."""
    stated = dict(xmp_properties(image))
    if stated.get("ProjectionType") not in PROJECTIONS:
        return ""
    kept = {name: stated[name] for name in EXTENTS if PIXELS.fullmatch(stated.get(name, ""))}
    kept |= {"ProjectionType": stated["ProjectionType"], "UsePanoramaViewer": "True"}
    return "".join(f"<GPano:{name}>{value}</GPano:{name}>" for name, value in kept.items())


def _exif_tags(image: Image.Image) -> dict[int, object]:
    tags: dict[int, object] = {}
    with suppress(Exception):
        tags |= image.getexif()
        tags |= image.getexif().get_ifd(ExifTags.IFD.Exif)
    return tags


def _date_of(image: Image.Image) -> str | None:
    tags = _exif_tags(image)
    in_xmp = dict(xmp_properties(image))
    stated = [tags.get(Tag.DateTimeOriginal), tags.get(Tag.DateTimeDigitized)]
    stated += [*map(in_xmp.get, DATES_IN_XMP), tags.get(Tag.DateTime)]
    for value in stated:
        if match := MOMENT.match(_text(value)):
            year, month, day, time, seconds = match.groups(":00")
            return f"{year}:{month}:{day} {time}{seconds}"
    return None


def _camera_of(image: Image.Image) -> dict[int, object]:
    tags = _exif_tags(image)
    serial_numbers = [_text(tags.get(tag, "")).lstrip("0") for tag in SERIAL_NUMBERS]
    kept: dict[int, object] = {}
    for tag in PRODUCT_NAMES:
        # Some cameras leave other data after the end of the name.
        name = _text(str(tags.get(tag, "")).partition("\0")[0])
        has_a_serial_number = any(len(each) > 3 and each in name for each in serial_numbers)
        if 0 < len(name) <= LONGEST_PRODUCT_NAME and not has_a_serial_number:
            kept[tag] = name.encode() if tag in (Tag.Make, Tag.Model) else name
    for tag in SETTINGS_AS_FRACTIONS:
        value = tags.get(tag)
        if isinstance(value, IFDRational) and math.isfinite(value):
            kept[tag] = value
    for tag in SETTINGS_AS_INTEGERS:
        value = tags.get(tag)
        if isinstance(value, int) and 0 <= value < 2**16:
            kept[tag] = value
    return kept


def _text(value: object) -> str:
    """EXIF and IPTC say that they hold Latin letters, but mostly hold UTF-8."""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip()
