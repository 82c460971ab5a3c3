"""Colour profiles for copies: the same colours, and no word about whose screen made them."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image

TABLE_START = 132  # after the header and the number of tags
COLOUR_TAGS = re.compile(
    rb"[rgbk]TRC|[rgb]XYZ|[AB]2[AB][012]|[DB]2[DB][0-3]|aa[rgb]g|wtpt|bkpt|chad|chrm|cicp|gamt"
    rb"|lumi|meas|view|tech|arts|rig[02]"
)
TEXT_TAGS = (b"desc", b"cprt", b"dmnd", b"dmdd", b"vued")
# The words of the profiles that cameras, phones and editors ship with.
COMMON_WORDS = re.compile(
    r"srgb|rgb|iec|p3|dci|display|adobe|prophoto|rec|bt|itu|generic|gray|grey|gamma|profile|colou?r"
    r"|space|default|reference|viewing|conditions?|in|built|linear|black|scaled|copyright|no|use"
    r"|freely|public|domain|cc0|c|all|rights|reserved|inc|incorporated|company|llc|systems|apple"
    r"|computer|google|skia|gimp|hewlett|packard|samsung|electronics|co|ltd|international"
    r"|camera|lcd|calibrated|corporation|nikon|canon|sony|seiko|epson"
    r"|consortium|http|www|ch|eotf|with|gamut|transfer|d|v|iec61966|iec61996|\d{1,5}",
    re.IGNORECASE,
)
# The red, green, blue and white of colour spaces, as x and y. HEIF and AVIF name one by a number.
D65, D50_XYZ = (0.3127, 0.329), (0.9642, 1.0, 0.8249)
ADOBE_RGB = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06), D65)
PRIMARIES = {
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65),  # BT.2020
    11: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), (0.314, 0.351)),  # DCI-P3
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), D65),  # Display P3
}
NCLX = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
HDR_TRANSFERS = (16, 18)
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def profile_for_a_copy(image: Image.Image, data: bytes) -> bytes | None:
    """The file's own without its names, or one that says what its metadata says of its colours."""
    if profile := image.info.get("icc_profile"):
        return _without_names(profile)
    levels = np.linspace(0, 1, 1024)
    if (coding := _nclx(image, data)) and coding[0] in PRIMARIES:
        srgb = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
        return _matrix_profile(PRIMARIES[coding[0]], srgb)
    with suppress(Exception):  # decoders raise many kinds of error on damaged metadata
        index = image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
        if index == "R03" and image.mode == "RGB":
            return _matrix_profile(ADOBE_RGB, levels ** (563 / 256))
    return None


def is_hdr(image: Image.Image, data: bytes) -> bool:
    coding = _nclx(image, data)
    return coding is not None and coding[1] in HDR_TRANSFERS


def describes_a_device(profile: bytes) -> bool:
    """Whether its texts say more than those of a common profile."""
    texts = (
        _text(profile[at : at + size]) for name, at, size in _tags(profile) if name in TEXT_TAGS
    )
    return not all(map(COMMON_WORDS.fullmatch, re.findall(r"[^\W_]+", " ".join(texts))))


def _text(tag: bytes) -> str:
    count = int.from_bytes(tag[8:12])
    if tag.startswith(b"mluc"):  # in so many languages
        return tag[16 + 12 * count :].decode("utf-16-be", "replace")
    return (tag[12 : 12 + count] if tag.startswith(b"desc") else tag[8:]).decode("latin-1")


def _nclx(image: Image.Image, data: bytes) -> tuple[int, int] | None:
    """The numbers of the primaries and of the transfer function."""
    found = NCLX.search(data) if image.format in ("HEIF", "AVIF") else None
    return (found[1][0], found[2][0]) if found else None


def _tags(profile: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each one's name, and the start and size of its content."""
    count = min(int.from_bytes(profile[128:TABLE_START]), (len(profile) - TABLE_START) // 12, 100)
    yield from struct.iter_unpack(">4sII", profile[TABLE_START : TABLE_START + 12 * max(count, 0)])


def _without_names(profile: bytes) -> bytes | None:
    """A common profile keeps its bytes, by which some programs recognise it."""
    tags = {name: profile[start : start + size] for name, start, size in _tags(profile)}
    colours = {name: content for name, content in tags.items() if COLOUR_TAGS.fullmatch(name)}
    if not colours:  # it is damaged, and viewers ignore it
        return None
    spans = {(start, size) for _, start, size in _tags(profile)}
    slack = len(profile) - TABLE_START - 15 * len(tags) - sum(size for _, size in spans)
    is_known = tags.keys() <= {*colours, *TEXT_TAGS, b"dscm"}  # the last is Apple's translations
    if is_known and slack <= 0 and not describes_a_device(profile):
        return profile
    return _profile(profile[8:24], colours)


def _matrix_profile(primaries: tuple[tuple[float, float], ...], curve: np.ndarray) -> bytes:
    """`curve` is the light for evenly spaced values. ICC refers all colours to the white D50."""
    *colours, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in primaries)
    to_xyz = np.transpose(colours) * np.linalg.solve(np.transpose(colours), white)
    gains = np.diag((BRADFORD @ D50_XYZ) / (BRADFORD @ white))
    red, green, blue = (np.linalg.inv(BRADFORD) @ gains @ BRADFORD @ to_xyz).T
    points = {b"rXYZ": red, b"gXYZ": green, b"bXYZ": blue, b"wtpt": np.array(D50_XYZ)}
    tags = {name: b"XYZ \0\0\0\0" + _fixed_point(xyz) for name, xyz in points.items()}
    table = (
        b"curv\0\0\0\0" + len(curve).to_bytes(4) + (65535 * curve).round().astype(">u2").tobytes()
    )
    tags |= dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], table)
    return _profile(b"\2\x10\0\0mntrRGB XYZ ", tags)


def _profile(kind: bytes, tags: dict[bytes, bytes]) -> bytes:
    """`kind` is the header's version, class and two colour spaces."""
    if kind[0] >= 4:
        text = (
            b"mluc"
            + struct.pack(">4xII4sII", 1, 12, b"enUS", 14, 28)
            + "Profile".encode("utf-16-be")
        )
        tags = {b"desc": text, b"cprt": text, **tags}
    else:
        description = b"desc" + struct.pack(">4xI8s78x", 8, b"Profile")
        tags = {b"desc": description, b"cprt": b"text\0\0\0\0No copyright\0", **tags}
    table, contents, start = b"", b"", TABLE_START + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(contents), len(content))
        contents += content + bytes(-len(content) % 4)
    white = _fixed_point(np.array(D50_XYZ))
    header = struct.pack(
        ">I4x16s12x4s28x12s48xI", start + len(contents), kind, b"acsp", white, len(tags)
    )
    return header + table + contents


def _fixed_point(values: np.ndarray) -> bytes:
    return (65536 * values).round().astype(">i4").tobytes()
