"""The pictures and videos that a file carries besides its own: thumbnails, gain maps, originals."""

import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from PIL import Image

from privlens.images.formats import jpeg, others, png
from privlens.images.formats.base import Carried, Handler
from privlens.images.photos import UnreadablePhoto

HANDLERS: dict[str | None, Handler] = {"JPEG": jpeg, "MPO": jpeg, "PNG": png}
VIDEO_START = re.compile(rb"\0\0\0.ftyp(mp4[12]|iso[m2-6]|qt  |avc1|3gp|M4V )", re.DOTALL)
MOST_PICTURES, FRAMES_OF_A_VIDEO = 64, 4
# Phones append a few short records of their own. More than this, compressed, could be a picture.
LONGEST_RECORDS = 1024


@dataclass
class Embedded:
    thumbnails: list[bytes] = field(default_factory=list)  # in the metadata
    pictures: list[bytes] = field(default_factory=list)  # after the photo
    videos: list[bytes] = field(default_factory=list)
    blocks: list[bytes] = field(default_factory=list)  # of metadata
    has_credentials: bool = False  # C2PA's, which name an author and earlier versions
    has_unknown_data: bool = False


def handler_of(image: Image.Image) -> Handler:
    return HANDLERS.get(image.format, others)


def embedded_in(data: bytes, image: Image.Image) -> Embedded:
    """`image` is `data`, opened. Of an image in memory, which has no data, only EXIF is left."""
    exif = image.info.get("exif") or b""
    carried, found = handler_of(image).carried(data) if data else Carried([exif], b""), Embedded()
    blocks = [*carried.metadata]
    if image.format not in ("JPEG", "MPO"):  # these may be compressed in the file
        xmp = image.info.get("xmp") or b""
        blocks += [exif]
        blocks += jpeg.pictures_in_xmp(xmp.encode() if isinstance(xmp, str) else xmp)
    found.blocks = blocks
    for block in blocks:
        found.videos += (block[start:end] for start, end in _videos(block))
        found.thumbnails += (block[start:end] for start, end in _pictures(block))
        found.has_credentials |= b"jumdc2pa" in block
    rest = bytearray(carried.appended)
    for search, parts in ((_videos, found.videos), (_pictures, found.pictures)):
        appended = bytes(rest)
        for start, end in search(appended):
            parts.append(appended[start:end])
            rest[start:end] = bytes(len(parts[-1]))
    is_long = len(zlib.compress(rest.replace(b"\0", b"")[: 2**20])) > LONGEST_RECORDS
    found.has_unknown_data = carried.has_surplus_pixels or is_long
    return found


def frames_of(video: bytes) -> Iterator[Image.Image]:
    """A few, from its first to its last."""
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    stream = io.BytesIO(video)  # OpenCV does not keep it alive
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [])
    try:
        last = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)) - 1)
        for number in sorted(
            {n * last // (FRAMES_OF_A_VIDEO - 1) for n in range(FRAMES_OF_A_VIDEO)}
        ):
            capture.set(cv2.CAP_PROP_POS_FRAMES, number)
            is_read, pixels = capture.read()
            if is_read:
                yield Image.fromarray(pixels[..., ::-1])
            elif number == 0:
                raise UnreadablePhoto("it holds a video that cannot be decoded")
    finally:
        capture.release()


def _videos(block: bytes) -> Iterator[tuple[int, int]]:
    for match in VIDEO_START.finditer(block):
        yield match.start(), others.end_of_boxes(block, match.start())


def _pictures(block: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each, those within another included."""
    count = 0
    for start_of, end_of in ((jpeg.START, jpeg.end_of), (png.START, png.end_of)):
        for match in start_of.finditer(block):
            if (count := count + 1) > MOST_PICTURES:
                raise UnreadablePhoto(f"it holds more than {MOST_PICTURES} further pictures")
            start, end = match.start(), end_of(block, match.start())
            try:
                Image.open(io.BytesIO(block[start:end]), formats=["JPEG", "PNG"])
            except (OSError, ValueError, SyntaxError):  # other data can begin alike
                continue
            yield start, end
