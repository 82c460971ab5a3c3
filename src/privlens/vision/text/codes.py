"""Where QR and bar codes are."""

import numpy as np
import zxingcpp
from PIL import Image


def code_corners(image: Image.Image) -> list[np.ndarray]:
    """(4, 2) for each code. A QR code counts even if it does not decode: another reader may do
    better. Stripes are everywhere, so a bar code must pass its check."""
    places = [
        code.position
        for code in zxingcpp.read_barcodes(image.convert("L"), return_errors=True)
        if code.valid or code.format == zxingcpp.BarcodeFormat.QRCode
    ]
    quads = ((p.top_left, p.top_right, p.bottom_right, p.bottom_left) for p in places)
    return [np.array([(point.x, point.y) for point in quad]) for quad in quads]
