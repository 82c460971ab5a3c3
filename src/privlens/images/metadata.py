"""What a photo's metadata says. Damaged metadata says nothing, and never costs the photo."""

import math
import re
from contextlib import suppress

from PIL import ExifTags, Image

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# As an attribute or as an element, with any digit but zero. Drones write "GpsLatitude".
XMP_POSITION = re.compile(rb"GPSL(at|ong)itude\s*(=\s*[\"']|>)[-+\s0,.]*[1-9]", re.IGNORECASE)


def turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    """Pillow's `exif_transpose` also rewrites the other tags, and fails on an odd one."""
    with suppress(Exception):
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def has_position(image: Image.Image) -> bool:
    """Whether EXIF or XMP holds a place. Cameras without a fix write zeros or NaN."""
    with suppress(Exception):
        gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude):
            parts = gps.get(tag, ())
            if any(part and math.isfinite(part) for part in _as_tuple(parts)):
                return True
    xmp = image.info.get("xmp") or b""
    return XMP_POSITION.search(xmp.encode() if isinstance(xmp, str) else xmp) is not None


def _as_tuple(value: float | tuple[float, ...]) -> tuple[float, ...]:
    return value if isinstance(value, tuple) else (value,)
