"""The finder of text: from a photo to the kinds and places of its lines, details and codes."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps

from privlens.core.geometry import share_inside
from privlens.core.regions import Region
from privlens.images.photos import Photo
from privlens.vision.finder import Observation
from privlens.vision.text import kinds
from privlens.vision.text.codes import code_corners
from privlens.vision.text.lines import Line, LineReader, rows
from privlens.vision.text.plates import DOUBTFUL, plate_confidence
from privlens.vision.text.recognisers import spans_in

# Text is searched for at the photo's own size up to this side, and never at less than this scale.
SEARCH_SIDE, SMALLEST_SCALE = 1024, 0.45
SHORTEST_READ = 1.1  # times a line's height. A shorter one is a single character
VEHICLE_CONFIDENCE = 0.3
# The largest vehicles are searched again by themselves: three at one size, and the very largest at
# a second.
CLOSER_LOOKS, CLOSER_SIDE, CLOSEST_SIDE, MOST_ENLARGED = 3, 416, 736, 3.5
# A thorough search ends with the lower part of the largest vehicle, if that shows no plate yet.
LOWER_PART, LOWER_SIDES = 2 / 3, (736, 256)


class TextFinder:
    """Every line of text is a region, and a detail in it is another. `only` limits the kinds of
    detail."""

    def __init__(self, only: Collection[str] | None = None) -> None:
        self._lines, self._only = LineReader(), only

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [
            replace(before, text=self._read(photo.in_detail or photo, before))
            for photo, before in zip(photos, known, strict=True)
        ]

    def _read(self, photo: Photo, known: Observation) -> list[Region]:
        image = photo.image
        scale = min(1.0, max(SEARCH_SIDE / max(image.size), SMALLEST_SCALE))
        lines, vehicles = self._lines_in(image, scale), _vehicles(photo, known.objects)
        found = [(kind, 1.0, corners) for kind, corners in self._details(lines)]
        plain = [line for line in lines if not self._kinds_in(line.text)]
        for vehicle, part, side, is_always_taken in _looks(vehicles, known.is_thorough):
            has_plate = any(plate_confidence(line, [vehicle]) >= kinds.SURE for line in plain)
            if is_always_taken or not has_plate:
                closer = self._look_closer(image, part, side)
                lines, plain = lines + closer, plain + closer
        plates = ((plate_confidence(line, vehicles), line) for line in plain)
        found += [(kinds.PLATE, sure, line.corners) for sure, line in plates if sure]
        found += [(kinds.CODE, 1.0, corners) for corners in code_corners(image)]
        found += [(kinds.TEXT, max(line.confidence, DOUBTFUL), line.corners) for line in lines]
        return _without_repeats([_region(*entry, photo) for entry in found])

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

    def _details(self, lines: list[Line]) -> Iterator[tuple[str, np.ndarray]]:
        """In single lines, and then in rows of lines that hold a detail only together."""
        for line in lines:
            yield from ((kind, line.corners) for kind in sorted(self._kinds_in(line.text)))
        for row in rows(lines):
            in_parts = {kind for line in row for kind in self._kinds_in(line.text)}
            for kind in sorted(self._kinds_in(" ".join(line.text for line in row)) - in_parts):
                yield kind, np.concatenate([line.corners for line in row])

    def _kinds_in(self, text: str) -> set[str]:
        found = {span.kind for span in spans_in(text)}
        return found if self._only is None else found.intersection(self._only)


def _looks(
    vehicles: list[np.ndarray], thoroughly: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, int, bool]]:
    """Each closer look: its vehicle, the part to search, at what size, and whether to do so even
    if the vehicle shows a plate already."""
    for vehicle in vehicles[:CLOSER_LOOKS]:
        yield vehicle, vehicle, CLOSER_SIDE, thoroughly
    for largest in vehicles[:1]:
        yield largest, largest, CLOSEST_SIDE, thoroughly
        left, top, right, bottom = largest
        lower = np.array([left, bottom - LOWER_PART * (bottom - top), right, bottom])
        yield from ((largest, lower, side, False) for side in LOWER_SIDES if thoroughly)


def _vehicles(photo: Photo, objects: list[Region]) -> list[np.ndarray]:
    """The largest first: left, top, right and bottom in the pixels of `photo.image`."""
    shrunk, vehicles = photo.image.width / photo.size[0], []
    for region in sorted(objects, key=lambda region: -region.area):
        if region.kind in kinds.VEHICLES and region.confidence >= VEHICLE_CONFIDENCE:
            left, top, width, height = region.box
            vehicles.append(shrunk * np.array([left, top, left + width, top + height]))
    return vehicles


def _region(kind: str, confidence: float, corners: np.ndarray, photo: Photo) -> Region:
    corners = (corners * np.divide(photo.size, photo.image.size)).clip(0, photo.size)
    start, end = corners.min(0), corners.max(0)
    left, top, width, height = (round(float(n), 1) for n in (*start, *end - start))
    return Region(kind, round(confidence, 4), (left, top, width, height))


def _without_repeats(regions: list[Region]) -> list[Region]:
    """A closer look, or two bands, may find one thing twice."""
    kept: list[Region] = []
    for region in sorted(regions, key=lambda region: (-region.confidence, -region.area)):
        same_kind = (other for other in kept if other.kind == region.kind)
        if not any(share_inside(region.box, other.box) > 0.8 for other in same_kind):
            kept.append(region)
    return kept
