"""PNG, and its animated form."""

import re
import struct
import zlib
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from PIL import Image

from privlens.images.formats.base import Carried
from privlens.images.kept_metadata import Kept

SIGNATURE = b"\x89PNG\r\n\x1a\n"
START = re.compile(re.escape(SIGNATURE))
# The chunks that may stay, each with the most bytes that it can need.
COLOURS = {b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"cICP": 4}
NEEDED = {b"IHDR": 13, b"PLTE": 768, b"tRNS": 256, b"sBIT": 4, b"pHYs": 9, **COLOURS}
METADATA = (b"tEXt", b"zTXt", b"iTXt", b"eXIf", b"iCCP", b"caBX")
XMP = b"XML:com.adobe.xmp\0\0\0\0\0"  # how its chunk starts
PIXELS = (b"IDAT", b"fdAT", b"fcTL")
LONGEST_PADDING = 16  # after the coded rows. More could be a second picture's
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by the colour type
# Adam7's passes: the first column and row, and the steps across and down.
PASSES = (
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
)


class Chunk(NamedTuple):
    kind: bytes
    content: bytes
    end: int


def chunks(data: bytes, start: int = 0) -> Iterator[Chunk]:
    position, kind = start + len(SIGNATURE), b""
    while position + 8 <= len(data) and kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, position)
        content, position = data[position + 8 : position + 8 + length], position + length + 12
        yield Chunk(kind, content, position)


def end_of(data: bytes, start: int) -> int:
    return max((chunk.end for chunk in chunks(data, start)), default=len(data))


def carried(data: bytes) -> Carried:
    every = list(chunks(data))
    has_more_rows, after_the_rows = _surplus(every)
    unknown = (c.content for c in every if c.kind not in (*METADATA, *PIXELS) and not _may_stay(c))
    return Carried(
        [chunk.content for chunk in every if chunk.kind in METADATA],
        b"".join([after_the_rows, *unknown, data[every[-1].end :]]),
        has_more_rows or len(after_the_rows.strip(b"\0")) > LONGEST_PADDING,
    )


def stripped(data: bytes, image: Image.Image, profile: bytes | None, kept: Kept) -> bytes | None:
    every = list(chunks(data))
    if any(_surplus(every)) or image.info.get("default_image"):  # which no viewer shows
        return None
    header, *rest = ((c.kind, c.content) for c in every if c.kind == b"IDAT" or _may_stay(c))
    added = []
    if profile:
        added.append((b"iCCP", b"ICC\0\0" + zlib.compress(profile)))
    if kept.exif:
        added.append((b"eXIf", kept.exif.removeprefix(b"Exif\0\0")))
    if kept.xmp:
        added.append((b"iTXt", XMP + kept.xmp))
    written = (
        len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
        for kind, content in [header, *added, *rest, (b"IEND", b"")]
    )
    return b"".join([SIGNATURE, *written])


def _may_stay(chunk: Chunk) -> bool:
    return len(chunk.content) <= NEEDED.get(chunk.kind, -1)


def _surplus(every: list[Chunk]) -> tuple[bool, bytes]:
    """Whether more rows are coded than the header says, and the bytes after the coded rows."""
    width, height, bits, colour, is_interlaced = struct.unpack(">IIBB2x?", every[0].content[:13])
    expected = 0
    for left, top, across, down in PASSES if is_interlaced else [(0, 0, 1, 1)]:
        if width > left:
            row = 1 + ceil(ceil((width - left) / across) * bits * CHANNELS[colour] / 8)
            expected += row * ceil((height - top) / down)
    coded = b"".join(chunk.content for chunk in every if chunk.kind == b"IDAT")
    stream, found, position = zlib.decompressobj(), 0, 0
    try:
        while position < len(coded) and not stream.eof and found <= expected:
            found += len(stream.decompress(coded[position : position + 2**16]))
            position += 2**16
    except zlib.error:  # the picture has been decoded, so the damage lies after its last row
        return True, b""
    return found > expected, stream.unused_data + coded[position:]
