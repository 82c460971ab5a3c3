"""JPEG, and MPO, which is several of them in a row."""

import base64
import hashlib
import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from PIL import Image

from privlens.images.formats.base import Carried
from privlens.images.kept_metadata import Kept

START = re.compile(rb"\xff\xd8\xff[\xc0-\xc4\xdb\xdd\xe0-\xef\xfe]")
# Frame headers and coding tables, the start of a scan, quantisation, line count, restarts.
PIXELS = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDC, 0xDD}
SCAN, JFIF, APP1, ICC, ADOBE, END = 0xDA, 0xE0, 0xE1, 0xE2, 0xEE, 0xD9
# Within a scan, 0xFF is followed by zero or by a restart's number.
NEXT_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8\x01]")
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
BASE64_PICTURE = re.compile(rb"(?:/9j/|iVBORw0KGgo)(?:[A-Za-z0-9+/\s]|&#xA;)+")
LONGEST_SEGMENT = 65_000
SURPLUS = 256  # bytes of the last scan
# Finding out takes two decodings, and each copy of a photo asks again.
_surplus_by_digest: dict[bytes, bool] = {}


class Segment(NamedTuple):
    marker: int
    start: int
    end: int  # a scan's coded pixels are part of it


def segments(data: bytes, start: int = 0) -> Iterator[Segment]:
    """Of the one picture that begins at `start`, up to its end marker."""
    position = start + 2
    while found := NEXT_MARKER.search(data, position):
        marker, position = found[0][1], found.end()
        if marker != END:
            position += max(2, int.from_bytes(data[position : position + 2]))
        if marker == SCAN:
            following = NEXT_MARKER.search(data, position)
            position = following.start() if following else len(data)
        yield Segment(marker, found.start(), position)
        if marker == END:
            return


def end_of(data: bytes, start: int) -> int:
    return max((segment.end for segment in segments(data, start)), default=len(data))


def carried(data: bytes) -> Carried:
    blocks: dict[int, list[bytes]] = {}
    for marker, start, end in segments(data):
        if marker not in PIXELS:
            content = data[start + 4 : end]
            if content.startswith(EXTENDED_XMP):  # its parts begin with a hash, a size and a place
                content = content[len(EXTENDED_XMP) + 40 :]
            blocks.setdefault(marker, []).append(content)
    metadata = [b"".join(parts) for parts in blocks.values()]
    metadata += [picture for block in metadata for picture in pictures_in_xmp(block)]
    return Carried(metadata, data[end_of(data, 0) :], _has_surplus_pixels(data))


def pictures_in_xmp(xmp: bytes) -> list[bytes]:
    texts = (re.sub(rb"\s|&#xA;", b"", text) for text in BASE64_PICTURE.findall(xmp))
    return [
        base64.b64decode(text + b"A==" if len(text) % 4 == 1 else text + b"==") for text in texts
    ]


def stripped(data: bytes, image: Image.Image, profile: bytes | None, kept: Kept) -> bytes | None:
    """Only the first picture: previews, depth maps and videos lie after its end."""
    if _has_surplus_pixels(data):
        return None
    head, body = {}, []
    for marker, start, end in segments(data):
        content = data[start + 4 : end]
        if marker in PIXELS:
            body.append(data[start:end])
        elif marker == JFIF and content.startswith(b"JFIF\0"):
            head[JFIF] = _jfif(image)
        elif marker == ADOBE and content.startswith(b"Adobe"):
            head[ADOBE] = content[:12]  # says how the colours are coded
    # JFIF also says that the colours are YCbCr, as they are where nothing says otherwise.
    is_ycbcr = ADOBE not in head and [layer[0] for layer in getattr(image, "layer", ())] == [
        1,
        2,
        3,
    ]
    if is_ycbcr and image.info.get("dpi", (72, 72)) != (72, 72):
        head[JFIF] = _jfif(image)
    if kept.exif:
        head[APP1] = kept.exif
    parts = [*sorted(head.items()), *((ICC, part) for part in _profile_parts(profile or b""))]
    parts += [(APP1, XMP + kept.xmp)] if kept.xmp else []
    written = (struct.pack(">BBH", 0xFF, marker, len(part) + 2) + part for marker, part in parts)
    return b"".join([b"\xff\xd8", *written, *body, b"\xff\xd9"])


def _jfif(image: Image.Image) -> bytes:
    """With the resolution, and without a thumbnail."""
    across, down = image.info.get("dpi", (0, 0))
    if not (1 <= across < 2**16 - 1 and 1 <= down < 2**16 - 1):
        return struct.pack(">5s2BB2H2x", b"JFIF", 1, 1, 0, 1, 1)
    return struct.pack(">5s2BB2H2x", b"JFIF", 1, 1, 1, round(across), round(down))


def _profile_parts(profile: bytes) -> Iterator[bytes]:
    starts = range(0, len(profile), LONGEST_SEGMENT)
    for number, start in enumerate(starts, 1):
        yield (
            b"ICC_PROFILE\0"
            + bytes([number, len(starts)])
            + profile[start : start + LONGEST_SEGMENT]
        )


def _has_surplus_pixels(data: bytes) -> bool:
    """Whether the last scan goes on after the last pixel, as when a header's height was lowered.
    Its end can then be overwritten without changing the picture."""
    digest = hashlib.sha256(data).digest()
    if digest not in _surplus_by_digest:
        _surplus_by_digest[digest] = _is_the_same_with_another_end(data)
    return _surplus_by_digest[digest]


def _is_the_same_with_another_end(data: bytes) -> bool:
    scans = [segment for segment in segments(data) if segment.marker == SCAN]
    if not scans or scans[-1].end - scans[-1].start < 2 * SURPLUS:
        return False
    end = scans[-1].end
    if not data[end - SURPLUS : end].strip(b"\0\xff"):  # some cameras pad it
        return False
    with suppress(OSError):
        return _pixels(data[: end - SURPLUS] + b"\xa5" * SURPLUS + data[end:]) == _pixels(data)
    return False


def _pixels(data: bytes) -> bytes:
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    if not image.info.get("progressive"):  # there, the last scan holds only the finest detail
        image.draft(None, (max(1, image.width // 4), max(1, image.height // 4)))
    return image.tobytes()
