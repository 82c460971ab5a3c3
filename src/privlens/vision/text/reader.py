"""From a photo to the kinds and places of its text and codes."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageOps

from privlens.core.boxes import Found
from privlens.core.geometry import share_inside
from privlens.images.photos import Photo
from privlens.vision.text import kinds
from privlens.vision.text.codes import code_corners
from privlens.vision.text.lines import Line, LineReader, rows
from privlens.vision.text.patterns import kinds_in, plate_characters

# Text is searched for at the photo's own size up to this side, and never at less than this scale.
SEARCH_SIDE, SMALLEST_SCALE = 1024, 0.45
SHORTEST_READ = 1.1  # times a line's height. A shorter one is a single character
VEHICLE_CONFIDENCE = 0.3
# The largest vehicles are searched again by themselves while they show no plate: three at one
# size, and the very largest at a second.
CLOSER_LOOKS, CLOSER_SIDE, CLOSEST_SIDE, MOST_ENLARGED = 3, 416, 736, 3.5
PLATE_WIDTHS = (0.05, 0.6)  # of its vehicle's
CUT_OFF = 5  # pixels from the photo's top. A plate is not on a roof, but that one has none
DOUBTFUL = 0.3


class Reader:
    def __init__(self) -> None:
        self._lines = LineReader()

    def read(self, photo: Photo, objects: list[Found]) -> list[Found]:
        """Boxes named by `kinds.KINDS`. Every line of text is one, and a detail in it another."""
        image, shrunk = photo.image, photo.image.width / photo.size[0]
        scale = min(1.0, max(SEARCH_SIDE / max(image.size), SMALLEST_SCALE))
        lines = self._lines_in(image, scale)
        found = list(_details(lines))
        plain = [line for line in lines if not kinds_in(line.text)]
        vehicles = [
            shrunk * np.array([box.left, box.top, box.left + box.width, box.top + box.height])
            for box in sorted(objects, key=lambda box: -box.width * box.height)
            if box.category in kinds.VEHICLES and box.confidence >= VEHICLE_CONFIDENCE
        ]
        looks = [(vehicle, CLOSER_SIDE) for vehicle in vehicles[:CLOSER_LOOKS]]
        for vehicle, side in looks + [(vehicle, CLOSEST_SIDE) for vehicle in vehicles[:1]]:
            if not any(_plate_confidence(line, [vehicle]) >= kinds.SURE for line in plain):
                closer = self._look_closer(image, vehicle, side)
                lines, plain = lines + closer, plain + closer
        plates = ((_plate_confidence(line, vehicles), line) for line in plain)
        found += [(kinds.PLATE, sure, line.corners) for sure, line in plates if sure]
        found += [(kinds.CODE, 1.0, corners) for corners in code_corners(image)]
        found += [(kinds.TEXT, max(line.confidence, DOUBTFUL), line.corners) for line in lines]
        return _without_repeats([_as_box(*entry, photo) for entry in found])

    def _lines_in(self, image: Image.Image, scale: float) -> list[Line]:
        lines = (Line(corners, "", 0) for corners in self._lines.find(image, scale))
        return [
            self._lines.read(image, line.corners) if line.elongation >= SHORTEST_READ else line
            for line in lines
        ]

    def _look_closer(self, image: Image.Image, vehicle: np.ndarray, side: int) -> list[Line]:
        left, top, right, bottom = (int(edge) for edge in vehicle.round())
        scale = side / max(right - left, bottom - top, 1)
        if scale > MOST_ENLARGED or top == bottom or left == right:
            return []
        part = ImageOps.autocontrast(image.crop((left, top, right, bottom)), 2, preserve_tone=True)
        lines = self._lines_in(part, scale)
        return [Line(line.corners + vehicle[:2], line.text, line.confidence) for line in lines]


def _details(lines: list[Line]) -> Iterator[tuple[str, float, np.ndarray]]:
    for row in [*([line] for line in lines), *rows(lines)]:
        in_parts = {kind for line in row for kind in kinds_in(line.text)} if row[1:] else set()
        for kind in sorted(kinds_in(" ".join(line.text for line in row)) - in_parts):
            yield kind, 1.0, np.concatenate([line.corners for line in row])


def _plate_confidence(line: Line, vehicles: list[np.ndarray]) -> float:
    """Zero for what is no plate. The same characters over a shop door are not one."""
    characters = plate_characters(line.text)
    if not characters or line.confidence < 0.5 or line.length > 8 * line.height:
        return 0
    (x, y), narrowest, widest = line.centre, *PLATE_WIDTHS
    is_on_vehicle = any(
        left < x < right
        and (top + (bottom - top) / 5 if top > CUT_OFF else top) < y < bottom
        and narrowest < line.length / (right - left) < widest
        for left, top, right, bottom in vehicles
    )
    has_digits = not characters.isalpha()
    if is_on_vehicle and has_digits and len(characters) >= 5:
        return line.confidence
    return DOUBTFUL if is_on_vehicle or has_digits else 0


def _as_box(kind: str, confidence: float, corners: np.ndarray, photo: Photo) -> Found:
    corners = (corners * np.divide(photo.size, photo.image.size)).clip(0, photo.size)
    start, end = corners.min(0), corners.max(0)
    return Found(kind, round(confidence, 4), *(round(float(n), 1) for n in (*start, *end - start)))


def _without_repeats(boxes: list[Found]) -> list[Found]:
    """A closer look, or two bands, may find one thing twice."""
    kept: list[Found] = []
    for box in sorted(boxes, key=lambda box: (-box.confidence, -box.width * box.height)):
        same_kind = (other for other in kept if other.category == box.category)
        if not any(share_inside(box[2:], other[2:]) > 0.8 for other in same_kind):
            kept.append(box)
    return kept
