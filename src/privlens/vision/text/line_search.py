"""Finds the lines of text in a photo of any size."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from PIL import Image

from privlens.core.geometry import share_inside, widened
from privlens.core.regions import Box
from privlens.images.areas import as_box, merged_areas
from privlens.vision.text.line_reading import LineReader
from privlens.vision.text.lines import Line
from privlens.vision.text.networks import LineNetwork, Thresholds
from privlens.vision.text.small_print import areas_with_strokes

# A larger picture is searched in overlapping bands, which bounds the memory.
BAND_PIXELS, OVERLAP = 1_300_000, 64
# Up to this scale, a line that is found thinner than so many pixels is searched for again.
ROUGH_SCALE, THIN, CLOSER = 0.7, 40, 2.5
FURTHEST = 200  # pixels beyond its ends. A much larger area would be cut into bands again
# From this side, a photo is searched coarsely, if less than that share of it has fine strokes.
LARGE, FEW, COARSE_SCALE = 2900, 0.6, 0.2
LEAST_INK = 24  # levels of grey between a line's letters and their ground
SURE_LINES = Thresholds(pixel=0.3, line=0.5)
ANY_TRACE = Thresholds(pixel=0.2, line=0.35)  # for the first of two searches


class LineSearch:
    """Several threads may call it at once. `precision` is that of a first search."""

    def __init__(self, reader: LineReader, precision: str) -> None:
        self._exact = LineNetwork()
        self._rough = self._exact if precision == "float32" else LineNetwork(precision)
        self._reader = reader

    def find(self, image: Image.Image, scale: float) -> list[np.ndarray]:
        """Each line's corners (4, 2), searched for with the picture at that scale.

        Small print is noticed at a scale at which its outline is too rough to read it by. So its
        surroundings are searched again, larger, if a first reading shows any character.
        """
        if scale > ROUGH_SCALE:
            return self._search(image, scale, SURE_LINES)
        found, rough = self._first_search(image, scale)
        rough = [line for line in rough if _may_be_print(image, line)]
        printed = [line for line in rough if self._reader.shows_print(image, line)]
        for area in merged_areas(map(_surroundings, printed), image.size):
            within = (line for line in rough if share_inside([*line.centre, 1, 1], as_box(area)))
            thinnest = min((line.thickness for line in within), default=1)
            closer = min(1, CLOSER * scale, 2 * THIN / thinnest)
            part = self._search(image.crop(area), closer, SURE_LINES)
            found += [corners + area[:2] for corners in part]
        # Where the second search finds nothing, the rough outline is still worth reading.
        centres = [corners.mean(0) for corners in found]
        return found + [line.corners for line in rough if not any(map(line.holds, centres))]

    def _first_search(
        self, image: Image.Image, scale: float
    ) -> tuple[list[np.ndarray], list[Line]]:
        """The outlines that will do, and the rough ones. A large photo is searched coarsely, and at
        `scale` only where there are fine strokes. With too many of those, that spares nothing."""
        areas = areas_with_strokes(image) if max(image.size) >= LARGE else [(0, 0, *image.size)]
        fine: list[Line] = []
        if sum(box[2] * box[3] for box in map(as_box, areas)) < FEW * image.width * image.height:
            for area in areas:
                traces = self._search(image.crop(area), scale, ANY_TRACE)
                fine += [Line(corners + area[:2], "", 0) for corners in traces]
            scale = COARSE_SCALE
        lines = [Line(corners, "", 0) for corners in self._search(image, scale, ANY_TRACE)]
        seams = [top / scale for top, _ in _bands(*_searched_size(image, scale)) if top]
        is_rough = [_is_rough(line, scale, seams) for line in lines]
        good = list(compress(lines, np.logical_not(is_rough)))
        fine = [line for line in fine if not any(_is_part_of(line, other) for other in good)]
        return [line.corners for line in good], [*compress(lines, is_rough), *fine]

    def _search(self, image: Image.Image, scale: float, least: Thresholds) -> list[np.ndarray]:
        size = _searched_size(image, scale)
        pixels = _resized(image, size)
        network = self._rough if least == ANY_TRACE else self._exact
        found = []
        for top, bottom in _bands(*size):
            for corners in network.lines(pixels[top:bottom], least):
                # A level line in an overlap belongs to the band in which it lies deeper.
                is_above = top > 0 and corners[:, 1].max() < OVERLAP / 2
                is_below = bottom < size[1] and corners[:, 1].min() > bottom - top - OVERLAP / 2
                if not (is_above or is_below):
                    found.append((corners + np.array([0, top])) * np.divide(image.size, size))
        return found


def _resized(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    """Averaging whole blocks of pixels first takes a third of the time."""
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.0))


def _may_be_print(image: Image.Image, line: Line) -> bool:
    """The first search also marks specks, and faint patterns such as the veins of a leaf."""
    greys = np.asarray(line.strip_of(image, Image.Resampling.NEAREST).convert("L"))
    darkest, lightest = np.percentile(greys, (1, 99))
    return line.elongation >= 1.3 and lightest - darkest >= LEAST_INK


def _is_part_of(line: Line, other: Line) -> bool:
    """The coarse search may take a whole flower bed for a line, with a real one lying in it."""
    is_its_own = line.elongation >= 3 and line.thickness < other.thickness / 2
    return other.holds(line.centre) and not is_its_own


def _is_rough(line: Line, scale: float, seams: list[float]) -> bool:
    """Thin, or fairly thin and cut in two by the bands that begin at `seams`."""
    top, bottom = line.corners[:, 1].min(), line.corners[:, 1].max()
    is_cut = any(top < seam + OVERLAP / scale and seam < bottom for seam in seams)
    return line.thickness * scale < THIN * (2 if is_cut else 1)


def _searched_size(image: Image.Image, scale: float) -> tuple[int, int]:
    width, height = (max(32, 32 * round(side * scale / 32)) for side in image.size)
    return width, height


def _surroundings(line: Line) -> Box:
    start, end = line.corners.min(0), line.corners.max(0)
    thickness = line.thickness
    # Along the line there may be more of it.
    margin = thickness + min(5 * thickness, FURTHEST) * (end - start) / (end - start).max()
    return widened([*start, *end - start], *margin)


def _bands(width: int, height: int) -> Iterator[tuple[int, int]]:
    tallest = max(4 * OVERLAP, BAND_PIXELS // width // 32 * 32)
    count = max(1, -(-(height - OVERLAP) // (tallest - OVERLAP)))
    step = 32 * -(-(height - OVERLAP) // (32 * count))
    for number in range(count):
        yield number * step, min(height, (number + 1) * step + OVERLAP)
