"""Finds lines of text and reads them, with the models inside RapidOCR's wheel."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from privlens.core.geometry import share_inside, widened
from privlens.core.regions import Box
from privlens.images.areas import as_box, merged_areas
from privlens.vision import onnx_runtime  # noqa: F401  (switches the telemetry off)
from privlens.vision.text.networks import FINDER, READER, without_vanishing_weights
from privlens.vision.text.small_print import areas_with_strokes

# isort: split
from rapidocr import RapidOCR

SETTINGS = {
    "Global.log_level": "critical",
    "Global.use_cls": False,  # it turns lines of digits over; reading both ways is surer
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    "Det.model_path": str(FINDER),
    "Det.limit_type": "min",
    "Det.limit_side_len": 32,  # the sizes are chosen here
    "Rec.model_path": str(READER),
    "Rec.rec_img_shape": [3, 48, 96],  # short lines are padded to this
}
# A larger picture is searched in overlapping bands, which bounds the memory.
BAND_PIXELS, OVERLAP = 1_300_000, 64
WELL_READ, PERFECTLY_READ = 0.85, 0.98
SURELY_READ = 0.95  # mirrored print can reach 0.9
SMALLEST_PRINT = 14  # pixels
THINNEST_INK, LOOSE = 6, 0.42  # in pixels, and as a share of a strip's height
# Up to this scale, a line that is found thinner than so many pixels is searched for again.
ROUGH_SCALE, THIN, CLOSER = 0.7, 40, 2.5
FURTHEST = 200  # pixels beyond its ends. A much larger area would be cut into bands again
# From this side, a photo is searched coarsely, if less than that share of it has fine strokes.
LARGE, FEW, COARSE_SCALE = 2900, 0.6, 0.2
LEAST_INK = 24  # levels of grey between a line's letters and their ground
ANY_TRACE = {"Det.thresh": 0.2, "Det.box_thresh": 0.35}  # for the first of two searches


@dataclass(frozen=True)
class Line:
    corners: np.ndarray  # (4, 2), clockwise from where the line starts
    text: str = field(repr=False)  # so that no log or traceback shows it
    confidence: float
    # Each character's middle, as a share of the line's length.
    places: tuple[float, ...] = field(default=(), repr=False)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))

    @property
    def height(self) -> float:
        return float(np.linalg.norm(self.corners[3] - self.corners[0]))

    @property
    def thickness(self) -> float:
        return max(min(self.length, self.height), 1)

    @property
    def elongation(self) -> float:
        return max(self.length, self.height) / self.thickness

    @property
    def centre(self) -> np.ndarray:
        return self.corners.mean(0)

    @property
    def is_print(self) -> bool:
        """By its shape alone."""
        return self.elongation >= 4 and self.thickness >= SMALLEST_PRINT

    @property
    def is_unread(self) -> bool:
        """The reader passes over letters that it does not know, and is sure of what is left."""
        characters = len("".join(self.text.split()))
        return self.is_print and (self.confidence < 0.6 or characters < 0.4 * self.elongation)

    def holds(self, point: np.ndarray) -> bool:
        return cv2.pointPolygonTest(self.corners.astype(np.float32), point.tolist(), False) >= 0

    def moved(self, by: tuple[int, int]) -> "Line":
        return replace(self, corners=self.corners + by)


class LineReader:
    """Several threads may call it at once."""

    def __init__(self) -> None:
        settings = SETTINGS | {"Det.model_path": str(without_vanishing_weights(FINDER))}
        self._finder: Any = RapidOCR(params=settings | {"Global.use_rec": False})
        self._rough: Any = RapidOCR(params=settings | {"Global.use_rec": False} | ANY_TRACE)
        self._reader: Any = RapidOCR(
            params=settings | {"Global.use_det": False, "Global.return_word_box": True}
        )

    def find(self, image: Image.Image, scale: float) -> list[np.ndarray]:
        """Each line's corners (4, 2), searched for with the picture at that scale.

        Small print is noticed at a scale at which its outline is too rough to read it by. So its
        surroundings are searched again, larger.
        """
        if scale > ROUGH_SCALE:
            return _find(self._finder, image, scale)
        found, rough = self._first_search(image, scale)
        rough = [line for line in rough if _may_be_print(image, line)]
        for area in merged_areas(map(_surroundings, rough), image.size):
            within = (line for line in rough if share_inside([*line.centre, 1, 1], as_box(area)))
            thinnest = min((line.thickness for line in within), default=1)
            part = _find(
                self._finder, image.crop(area), min(1, CLOSER * scale, 2 * THIN / thinnest)
            )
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
                traces = _find(self._rough, image.crop(area), scale)
                fine += [Line(corners + area[:2], "", 0) for corners in traces]
            scale = COARSE_SCALE
        lines = [Line(corners, "", 0) for corners in _find(self._rough, image, scale)]
        seams = [top / scale for top, _ in _bands(*_searched_size(image, scale)) if top]
        is_rough = [_is_rough(line, scale, seams) for line in lines]
        good = list(compress(lines, np.logical_not(is_rough)))
        fine = [line for line in fine if not any(_is_part_of(line, other) for other in good)]
        return [line.corners for line in good], [*compress(lines, is_rough), *fine]

    def read(self, image: Image.Image, corners: np.ndarray) -> Line:
        """Along its longer side, in whichever direction reads better. A selfie may be mirrored."""
        line = Line(corners, "", 0)
        if line.height > 1.5 * line.length:
            corners = np.roll(corners, -1, axis=0)
        strip = _strip(image, corners)
        line = self._read(strip, corners)
        if line.confidence < PERFECTLY_READ and (band := _inked_band(strip)):
            strip = band
            line = max(line, self._read(strip, corners), key=lambda line: line.confidence)
        if line.confidence < WELL_READ:
            turned = self._read(strip.rotate(180), np.roll(corners, 2, axis=0))
            line = turned if turned.confidence > line.confidence + 0.1 else line
        if line.confidence < SURELY_READ and line.elongation >= 3 and line.height >= SMALLEST_PRINT:
            mirrored = self._read(ImageOps.mirror(strip), corners[[1, 0, 3, 2]])
            is_better = mirrored.confidence >= max(SURELY_READ, line.confidence + 0.04)
            line = mirrored if is_better and len(mirrored.text) >= 6 else line
        return line

    def _read(self, strip: Image.Image, corners: np.ndarray) -> Line:
        result = self._reader(np.ascontiguousarray(np.asarray(strip)[..., ::-1]))
        if not result.txts or not result.txts[0].strip():
            return Line(corners, "", 0)
        (text,), (words,) = result.txts, result.word_results
        # The reader gives the column of each character that is not a space.
        columns = (np.concatenate(words.word_cols) + 0.5) / words.line_txt_len
        inked = [number for number, character in enumerate(text) if not character.isspace()]
        middles = np.interp(range(len(text)), inked, columns).tolist()
        forms = [unicodedata.normalize("NFKC", character) for character in text]
        places = tuple(middle for form, middle in zip(forms, middles, strict=True) for _ in form)
        return Line(corners, "".join(forms), float(result.scores[0]), places)


def _strip(image: Image.Image, corners: np.ndarray) -> Image.Image:
    """What lies within the corners, turned level."""
    line = Line(corners, "", 0)
    size = max(1, round(line.length)), max(1, round(line.height))
    quad = corners[[0, 3, 2, 1]].ravel().tolist()
    return image.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)


def _inked_band(strip: Image.Image) -> Image.Image | None:
    """The strip without its wide margins, if it has any. The finder often outlines a whole label,
    and the reader drops characters that are so small in their strip."""
    pixels = np.asarray(strip.convert("L"), np.float32)
    strokes = np.square(np.diff(pixels, axis=1)).sum(1)  # (height,)
    quarter = strip.height // 4
    densest = quarter + int(strokes[quarter : strip.height - quarter].argmax())
    blank = np.flatnonzero(strokes < strokes[densest] / 6)
    top = max(blank[blank < densest], default=-1) + 1
    bottom = min(blank[blank > densest], default=strip.height)
    if not THINNEST_INK <= bottom - top < LOOSE * strip.height:
        return None
    margin = 0.4 * (bottom - top)  # for ascenders and descenders
    return strip.crop((0, max(0, top - margin), strip.width, min(strip.height, bottom + margin)))


def _may_be_print(image: Image.Image, line: Line) -> bool:
    """The first search also marks specks, and faint patterns such as the veins of a leaf."""
    greys = np.asarray(_strip(image, line.corners).convert("L"))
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


def _find(finder: Any, image: Image.Image, scale: float) -> list[np.ndarray]:
    size = _searched_size(image, scale)
    pixels = np.asarray(image.resize(size, Image.Resampling.BICUBIC))[..., ::-1]
    found = []
    for top, bottom in _bands(*size):
        boxes = getattr(finder(np.ascontiguousarray(pixels[top:bottom])), "boxes", None)
        for corners in [] if boxes is None else boxes:
            # A level line in an overlap belongs to the band in which it lies deeper.
            is_above = top > 0 and corners[:, 1].max() < OVERLAP / 2
            is_below = bottom < size[1] and corners[:, 1].min() > bottom - top - OVERLAP / 2
            if not (is_above or is_below):
                found.append((corners + np.array([0, top])) * np.divide(image.size, size))
    return found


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
