"""Where QR and bar codes are."""

from collections.abc import Iterator

import numpy as np
import zxingcpp
from PIL import Image, ImageFilter

SMALL = 700  # pixels: up to here, trying again at other sizes costs next to nothing
SQUARES = zxingcpp.BarcodeFormat.QRCode


def code_corners(image: Image.Image) -> list[np.ndarray]:
    """(4, 2) for each code. A QR code counts even if it does not decode: another reader may do
    better. Stripes are everywhere, so a bar code must pass its check."""
    for scale, attempt in _attempts(image.convert("L")):
        codes = [
            code
            for code in zxingcpp.read_barcodes(attempt, return_errors=True)
            if code.valid or code.format == SQUARES
        ]
        if codes:
            places = (code.position for code in codes)
            quads = ((p.top_left, p.top_right, p.bottom_right, p.bottom_left) for p in places)
            return [np.array([(point.x, point.y) for point in quad]) / scale for quad in quads]
    return []


def _attempts(grey: Image.Image) -> Iterator[tuple[float, Image.Image]]:
    yield 1, grey
    if max(grey.size) <= SMALL:
        doubled = grey.resize((2 * grey.width, 2 * grey.height), Image.Resampling.BICUBIC)
        yield 2, doubled.filter(ImageFilter.UnsharpMask(3))
