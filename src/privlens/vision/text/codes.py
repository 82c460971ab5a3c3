"""Where QR and bar codes are."""

from collections.abc import Iterator

import cv2
import numpy as np
import zxingcpp
from PIL import Image

# The decoder reads bars only along rows and columns. So areas of slanted stripes are turned level.
STRIPES_SIDE, CELL = 2048, 16  # they are searched for at this size, in squares of so many pixels
LEAST_CONTRAST = 100  # the root mean square of the gradient, in Sobel's units
LEAST_COHERENCE = 0.45  # 1 where all edges run one way. A stacked code's rows lower it
MOST_AREAS, LEVEL = 4, 3  # of a photo; in degrees
Format = zxingcpp.BarcodeFormat
OF_BARS = zxingcpp.BarcodeFormats([Format.AllLinear, Format.PDF417])


def code_corners(image: Image.Image) -> list[np.ndarray]:
    """(4, 2) for each code. A QR code counts even if it does not decode: another reader may do
    better. Stripes are everywhere, so a bar code must pass its check."""
    grey = np.asarray(image.convert("L"))
    found = _decoded(grey)
    for centre, side, angle in _slanted_stripes(grey):
        # A code that fills a larger area has wide bars.
        side, scale = min(side, STRIPES_SIDE), min(1, STRIPES_SIDE / side)
        turning = cv2.getRotationMatrix2D(centre, angle, scale)
        turning[:, 2] += side / 2 - np.array(centre)
        level = cv2.warpAffine(grey, turning, (side, side), borderMode=cv2.BORDER_REPLICATE)
        back = cv2.invertAffineTransform(turning)
        found += [corners @ back[:, :2].T + back[:, 2] for corners in _decoded(level, turned=True)]
    return found


def _decoded(grey: np.ndarray, turned: bool = False) -> list[np.ndarray]:
    if turned:
        codes = zxingcpp.read_barcodes(grey, OF_BARS, try_rotate=False)
    else:
        codes = zxingcpp.read_barcodes(grey, return_errors=True)
    places = [code.position for code in codes if code.valid or code.format == Format.QRCode]
    quads = ((p.top_left, p.top_right, p.bottom_right, p.bottom_left) for p in places)
    return [np.array([(point.x, point.y) for point in quad]) for quad in quads]


def _slanted_stripes(grey: np.ndarray) -> Iterator[tuple[tuple[float, float], int, float]]:
    """The strongest areas: the centre and side of a square around each, and the angle across it."""
    factor = -(-max(grey.shape) // STRIPES_SIDE)
    small = np.asarray(Image.fromarray(grey).reduce(factor))
    cells = small.shape[1] // CELL, small.shape[0] // CELL
    if min(cells) < 3:
        return
    small = small[: CELL * cells[1], : CELL * cells[0]]
    across, down = (cv2.Sobel(small, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1)))
    # The structure tensor, per cell.
    xx, yy, xy = (
        cv2.blur(cv2.resize(a * b, cells, interpolation=cv2.INTER_AREA), (2, 2))
        for a, b in ((across, across), (down, down), (across, down))
    )
    direction, energy = xx - yy + 2j * xy, xx + yy  # its argument is twice the angle
    is_striped = (np.abs(direction) > LEAST_COHERENCE * energy) & (energy > LEAST_CONTRAST**2)
    # A single edge is only one or two cells wide.
    is_striped = cv2.morphologyEx(
        is_striped.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
    )
    count, labels, stats, _ = cv2.connectedComponentsWithStats(is_striped)
    sums = [direction[labels == label].sum() for label in range(count)]
    for label in sorted(range(1, count), key=lambda label: -abs(sums[label]))[:MOST_AREAS]:
        left, top, width, height = (stats[label, :4] * CELL * factor).tolist()
        angle = float(np.degrees(np.angle(sums[label])) / 2)
        if LEVEL < abs(angle) < 90 - LEVEL:
            side = min(round(1.6 * np.hypot(width, height)), max(grey.shape))
            yield (left + width / 2, top + height / 2), side, angle
