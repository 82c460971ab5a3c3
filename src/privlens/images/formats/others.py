"""The formats whose copies are always coded anew: HEIF, AVIF, WebP, TIFF, GIF and BMP."""

import io
import struct
from collections.abc import Iterator

from PIL import Image

from privlens.images.formats.base import Carried
from privlens.images.kept_metadata import Kept
from privlens.images.photos import FORMATS

# The boxes that a video consists of, and those of a still picture in the same kind of container.
VIDEO_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip", b"uuid", b"meta", b"udta")


def carried(data: bytes) -> Carried:
    if data.startswith(b"RIFF"):
        end = 8 + int.from_bytes(data[4:8], "little")
    elif data.startswith(b"BM"):
        end = int.from_bytes(data[2:6], "little") or len(data)
    elif data[4:8] == b"ftyp":
        end = end_of_boxes(data, 0)
    else:
        end = len(data)
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    # The strips of a TIFF may be JPEG streams themselves. No decoder here reads AVIF's thumbnails.
    searched = [] if "jpeg" in str(image.info.get("compression")) else [data[8:end]]
    return Carried(searched, data[end:], image.format == "AVIF" and b"thmb" in _meta_box(data))


def stripped(data: bytes, image: Image.Image, profile: bytes | None, kept: Kept) -> None:
    return None


def with_every_picture_as_a_frame(heif: bytes) -> bytes:
    """Decoders hide a thumbnail, a gain map or a depth map because it refers to the photo."""
    meta = _meta_box(heif)
    return heif.replace(meta, meta.replace(b"thmb", b"none").replace(b"auxl", b"none"), 1)


def end_of_boxes(data: bytes, start: int) -> int:
    """Where the HEIF picture or the video that begins at `start` ends."""
    for kind, box_start, _ in _boxes(data, start):
        if kind not in VIDEO_BOXES or (kind == b"ftyp" and box_start > start):
            return box_start
    return max((end for *_, end in _boxes(data, start)), default=start)


def _meta_box(data: bytes) -> bytes:
    return next((data[start:end] for kind, start, end in _boxes(data, 0) if kind == b"meta"), b"")


def _boxes(data: bytes, position: int) -> Iterator[tuple[bytes, int, int]]:
    while position + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, position)
        if size == 1:  # it is given in 64 bits
            size = int.from_bytes(data[position + 8 : position + 16])
        end = position + size if size >= 8 else len(data)
        yield kind, position, min(end, len(data))
        position = end
