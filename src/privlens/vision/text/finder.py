"""The finder of text: from a photo to the kinds and places of its lines, details and codes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageOps

from privlens.core.geometry import share_inside
from privlens.core.regions import Box, Region
from privlens.images.areas import merged_areas
from privlens.images.photos import Photo
from privlens.vision.finder import Look, Observation
from privlens.vision.text import kinds
from privlens.vision.text.blocks import blocks
from privlens.vision.text.codes import code_corners
from privlens.vision.text.line_reading import LineReader
from privlens.vision.text.line_search import LineSearch
from privlens.vision.text.lines import Line
from privlens.vision.text.own_words import OwnWords
from privlens.vision.text.plates import DOUBTFUL, plate_confidence, plates_of_two_rows
from privlens.vision.text.recognisers import recognisers, spans_in
from privlens.vision.text.unfamiliar import is_a_sign, unfamiliar_in

# Text is searched for at the photo's own size up to this side, and never at less than this scale.
SEARCH_SIDE, SMALLEST_SCALE = 1024, 0.45
SHORTEST_READ = 1.1  # times a line's height. A shorter one is a single character
VEHICLE_CONFIDENCE = 0.3
LOOKS_LIKE_A_PAPER = 0.5
UNKNOWN = "\ufffd"
MIN_CONFIDENCE_OF_A_READING = 0.7
# A line that fills less of its upright box gets an outline. A box reaches into the neighbouring
# lines, which is worth it for a known detail, and less so for unfamiliar text.
SLANTED, SLANTED_IF_UNFAMILIAR = 0.5, 0.8
# The largest vehicles are searched again by themselves: three at one size, and the very largest at
# a second.
CLOSER_LOOKS, CLOSER_SIDE, CLOSEST_SIDE, MOST_ENLARGED = 3, 416, 736, 3.5
# A thorough search ends with the lower part of the largest vehicle, if that shows no plate yet.
LOWER_PART, LOWER_SIDES = 2 / 3, (736, 256)


class TextFinder:
    """Every line of text is a region, and a detail in it is another. `only` limits the kinds, and
    `words` are the user's own."""

    def __init__(
        self,
        only: Collection[str] | None = None,
        words: Sequence[str] = (),
        precision: str = "float32",
    ) -> None:
        self._only = only
        self._reader = LineReader()
        self._line_search = LineSearch(self._reader, precision)
        self._recognisers = [each for each in recognisers() if only is None or each.KIND in only]
        self._recognisers += [OwnWords(words)] if words else []

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [
            replace(before, text=self._read(photo.in_detail or photo, before))
            for photo, before in zip(photos, known, strict=True)
        ]

    def _read(self, photo: Photo, known: Observation) -> list[Region]:
        vehicles, look = _vehicles(photo, known.objects), known.look
        lines, codes = self._search(photo, look.text_areas)
        details, unfamiliar = self._details(lines, _is_a_paper(known.concepts), look)
        found = [(kind, 1.0, corners) for kind, corners in details]
        # A phone number on a van is not its plate.
        numbers = [corners.mean(0) for kind, corners in details if kind in kinds.STORED_KINDS]
        plain = [line for line in lines if not any(map(line.holds, numbers))]
        looks = _looks(vehicles, look.is_thorough) if look.text_areas is None else ()
        for vehicle, part, side, is_always_taken in looks:
            has_plate = any(plate_confidence(line, [vehicle]) >= kinds.SURE for line in plain)
            if is_always_taken or not has_plate:
                closer = self._look_closer(photo.image, part, side)
                lines, plain = lines + closer, plain + closer
        if self._only is None and vehicles:
            plain = plain + list(plates_of_two_rows(plain, vehicles))
        plates = [(plate_confidence(line, vehicles), line) for line in plain]
        found += [(kinds.PLATE, sure, line.corners) for sure, line in plates if sure]
        on_plates = [line for sure, line in plates if sure >= kinds.SURE]
        found += [
            (kinds.UNFAMILIAR, 1.0, corners)
            for corners in unfamiliar
            if not any(line.holds(corners.mean(0)) for line in on_plates)
        ]
        found += [(kinds.CODE, 1.0, corners) for corners in codes]
        found += [(kinds.TEXT, max(line.confidence, DOUBTFUL), line.corners) for line in lines]
        if self._only is None:
            found += [(kinds.UNREAD, 1.0, line.corners) for line in lines if line.is_unread]
        return _without_repeats([_region(*entry, photo) for entry in found])

    def _search(
        self, photo: Photo, areas: Sequence[Box] | None
    ) -> tuple[list[Line], list[np.ndarray]]:
        """The lines and the codes' corners, in the whole photo or only in those areas of it."""
        shrunk, lines, codes = photo.image.width / photo.size[0], [], []
        boxes = [(0, 0, *photo.size)] if areas is None else areas
        for area in merged_areas(
            (tuple(shrunk * np.array(box)) for box in boxes), photo.image.size
        ):
            part = photo.image if areas is None else photo.image.crop(area)
            scale = min(1.0, max(SEARCH_SIDE / max(part.size), SMALLEST_SCALE))
            lines += [line.moved(area[:2]) for line in self._lines_in(part, scale)]
            codes += [corners + area[:2] for corners in code_corners(part)]
        return lines, codes

    def _lines_in(self, image: Image.Image, scale: float) -> list[Line]:
        lines = (Line(corners, "", 0) for corners in self._line_search.find(image, scale))
        return [
            self._reader.read(image, line.corners) if line.elongation >= SHORTEST_READ else line
            for line in lines
        ]

    def _look_closer(self, image: Image.Image, vehicle: np.ndarray, side: int) -> list[Line]:
        left, top, right, bottom = (int(edge) for edge in vehicle.round())
        scale = side / max(right - left, bottom - top, 1)
        if scale > MOST_ENLARGED or top == bottom or left == right:
            return []
        part = ImageOps.autocontrast(image.crop((left, top, right, bottom)), 2, preserve_tone=True)
        return [line.moved((left, top)) for line in self._lines_in(part, scale)]

    def _details(
        self, lines: list[Line], is_on_a_paper: bool, look: Look
    ) -> tuple[list[tuple[str, np.ndarray]], list[np.ndarray]]:
        """Each span's kind with its corners in each line, and the corners of the unfamiliar text.
        Any detail shows that it is a paper."""
        marked = lines if self._only is not None else list(map(_marked_if_unread, lines))
        read = [(b, spans_in(b.text, self._recognisers, is_on_a_paper)) for b in blocks(marked)]
        found = [
            (span.kind, corners)
            for block, spans in read
            for span in spans
            for corners in block.corners_of(span.start, span.end)
        ]
        if found and not is_on_a_paper:
            return self._details(lines, True, look)
        if self._only is not None or look.text_areas is not None:
            return found, []
        # A sign may look like a paper.
        is_on_a_paper = bool(found) or (is_on_a_paper and not is_a_sign(b for b, _ in read))
        unfamiliar = [
            corners
            for block, spans in read
            for start, end in unfamiliar_in(block, [span[1:] for span in spans], is_on_a_paper)
            for corners in block.corners_of(start, end)
        ]
        return found, unfamiliar


def _marked_if_unread(line: Line) -> Line:
    """As one unknown word. Which way up it was read means nothing then, so it runs to the right."""
    is_misread = line.is_print and line.confidence < MIN_CONFIDENCE_OF_A_READING
    if not (line.is_unread or is_misread):
        return line
    corners = line.corners
    if cv2.contourArea(corners.astype(np.float32), oriented=True) < 0:  # it was read mirrored
        corners = corners[[1, 0, 3, 2]]
    if corners[1, 0] < corners[0, 0]:
        corners = np.roll(corners, 2, axis=0)
    return Line(corners, UNKNOWN, 0, (0.5,))


def _is_a_paper(concepts: dict[str, float]) -> bool:
    score = sum(concepts.get(name, 0) for name in kinds.PAPERS)
    return score >= LOOKS_LIKE_A_PAPER and score > concepts.get("books or posters", 0)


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
    corners = corners * np.divide(photo.size, photo.image.size)
    start, end = corners.min(0).clip(0, photo.size), corners.max(0).clip(0, photo.size)
    left, top, width, height = (round(float(n), 1) for n in (*start, *end - start))
    region = Region(kind, round(confidence, 4), (left, top, width, height))
    least = SLANTED_IF_UNFAMILIAR if kind == kinds.UNFAMILIAR else SLANTED
    if kind != kinds.CODE and cv2.contourArea(corners.astype(np.float32)) < least * region.area:
        return region._replace(outline=tuple(map(tuple, corners.round(1).tolist())))
    return region


def _without_repeats(regions: list[Region]) -> list[Region]:
    """A closer look, or two bands, may find one thing twice."""
    kept: list[Region] = []
    for region in sorted(regions, key=lambda region: (-region.confidence, -region.area)):
        same_kind = (other for other in kept if other.kind == region.kind)
        if not any(_share_within(region, other) > 0.8 for other in same_kind):
            kept.append(region)
    return kept


def _share_within(region: Region, other: Region) -> float:
    """The upright boxes of slanted lines lie within each other, though the lines do not."""
    if not other.outline:
        return share_inside(region.box, other.box)
    left, top, width, height = region.box
    upright = (left, top), (left + width, top), (left + width, top + height), (left, top + height)
    own, others = (
        np.array(each, np.float32) for each in (region.outline or upright, other.outline)
    )
    return float(cv2.intersectConvexConvex(own, others)[0] / max(cv2.contourArea(own), 1))
