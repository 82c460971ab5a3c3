"""Tells a JPEG that lacks only its end marker, as some cameras write it, from a truncated one."""

import io
import re

from PIL import Image

END_MARKER = b"\xff\xd9"
# A scan's header: its components with their tables, its coefficients, and its lowest bit.
SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])", re.DOTALL)


def completed(data: bytes) -> bytes | None:
    """The file with its end marker, or None if any pixel is missing.

    A pixel is missing if it depends on what follows the file's last byte.
    """
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
        is_progressive = bool(image.info.get("progressive"))
        if is_progressive and not _has_every_scan(data, len(image.getbands())):
            return None
        # Given an end marker, the decoder makes up what is missing. Only scans need one.
        ending = END_MARKER if is_progressive else b""
        first, second = (
            Image.open(io.BytesIO(data + filler * 64 + ending), formats=["JPEG"]).tobytes()
            for filler in (b"\x00", b"\xaa")
        )
    except (OSError, ValueError):
        return None
    return data + END_MARKER if first == second else None


def _has_every_scan(data: bytes, channels: int) -> bool:
    """Whether the last bit of all 64 coefficients of each channel has a scan."""
    finished: set[tuple[int, int]] = set()
    for scan in SCAN.finditer(data, data.rfind(b"\xff\xc2")):
        *components, first, last, bits = data[scan.end() : scan.end() + 2 * scan[1][0] + 3]
        if bits & 0xF == 0:
            finished |= {(c, n) for c in components[::2] for n in range(first, last + 1)}
    return len(finished) == 64 * channels
