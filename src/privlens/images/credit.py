"""A photographer's credit: the creator, the copyright and the caption, and nothing else."""

from contextlib import suppress
from html import escape
from typing import NamedTuple

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from privlens.images.metadata import xmp_properties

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
    '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">'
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


def kept_metadata(credit: dict[str, list[str]], orientation: int = 1) -> Kept:
    exif, properties = Image.Exif(), ""
    if orientation != 1:
        exif[ExifTags.Base.Orientation] = orientation
    for name, texts in credit.items():
        field, share = FIELDS[name], LONGEST // len(texts)
        exif[field.exif] = "; ".join(text[:share] for text in texts).encode()
        language = ' xml:lang="x-default"' * (field.xmp_list == "Alt")
        items = "".join(f"<rdf:li{language}>{escape(text[:share])}</rdf:li>" for text in texts)
        properties += f"<dc:{name}><rdf:{field.xmp_list}>{items}</rdf:{field.xmp_list}></dc:{name}>"
    return Kept(exif.tobytes() if exif else b"", XMP.format(properties).encode() if credit else b"")


def _text(value: object) -> str:
    """EXIF and IPTC say that they hold Latin letters, but mostly hold UTF-8."""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip()
