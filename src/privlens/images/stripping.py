"""A JPEG or PNG with its pixels untouched, and nothing else but what is needed to show them.

Both go by a list of what may stay, so a kind of metadata that nobody here has heard of goes too.
"""

import re
import struct
import zlib

from PIL import ExifTags, Image

from privlens.images.photos import UnreadablePhoto

# Frame headers and coding tables, the start of a scan, quantisation, line count, restarts.
JPEG_PIXELS = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDC, 0xDD}
JFIF, EXIF, ICC, ADOBE, END = 0xE0, 0xE1, 0xE2, 0xEE, 0xD9
# Within a scan, 0xFF is followed by zero or by a restart's number.
NEXT_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8\x01]")
PNG_START = b"\x89PNG\r\n\x1a\n"
PNG_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT"}
PNG_COLOURS = {b"sRGB", b"gAMA", b"cHRM", b"cICP", b"sBIT"}


def stripped_jpeg(data: bytes, orientation: int) -> bytes:
    """Only the first picture: previews, depth maps and videos lie after its end."""
    head, body, position = [], [], 2
    while (found := NEXT_MARKER.search(data, position)) and found[0][1] != END:
        marker, start = found[0][1], found.end()
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        content = data[start + 2 : position]
        if marker == 0xDA:  # its coded pixels follow its header
            following = NEXT_MARKER.search(data, position)
            position = following.start() if following else len(data)
        if marker in JPEG_PIXELS:
            body.append(data[found.start() : position])
        elif marker == JFIF and content.startswith(b"JFIF\0"):
            head.append(_segment(JFIF, b"JFIF\0\1\1\0\0\1\0\1\0\0"))  # without a thumbnail
        elif marker == ICC and content.startswith(b"ICC_PROFILE\0"):
            body.insert(sum(part[1] == ICC for part in body), _segment(ICC, content))
        elif marker == ADOBE and content.startswith(b"Adobe"):
            head.append(_segment(ADOBE, content[:12]))  # says how the colours are coded
    if orientation != 1:
        head.append(_segment(EXIF, _exif(orientation)))
    return b"".join([b"\xff\xd8", *dict.fromkeys(head), *body, b"\xff\xd9"])


def stripped_png(data: bytes, orientation: int) -> bytes:
    chunks, position = [], len(PNG_START)
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        content, position = data[position + 8 : position + 8 + length], position + length + 12
        if kind == b"IEND":
            break
        if kind in PNG_PIXELS | PNG_COLOURS:
            chunks.append(_chunk(kind, content))
        elif kind == b"iCCP":  # its name is free text
            chunks.append(_chunk(kind, b"ICC\0" + content.partition(b"\0")[2]))
    if not chunks:
        raise UnreadablePhoto("damaged: it has no pixels")
    if orientation != 1:
        chunks.insert(1, _chunk(b"eXIf", _exif(orientation).removeprefix(b"Exif\0\0")))
    return b"".join([PNG_START, *chunks, _chunk(b"IEND", b"")])


def _exif(orientation: int) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def _segment(marker: int, content: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
