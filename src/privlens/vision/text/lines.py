"""Finds lines of text and reads them, with the models inside RapidOCR's wheel."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import cv2
import numpy as np
from PIL import Image

from privlens.vision import onnx_runtime  # noqa: F401  (switches the telemetry off)
from privlens.vision.text.networks import FINDER, READER, without_vanishing_weights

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
THINNEST_INK, LOOSE = 6, 0.42  # in pixels, and as a share of a strip's height
# Up to this scale, a line that is found thinner than so many pixels is searched for again.
ROUGH_SCALE, THIN, CLOSER = 0.7, 40, 2.5
FURTHEST = 200  # pixels beyond its ends. A much larger area would be cut into bands again
ANY_TRACE = {"Det.thresh": 0.2, "Det.box_thresh": 0.35}  # for the first of two searches


@dataclass(frozen=True)
class Line:
    corners: np.ndarray  # (4, 2), clockwise from where the line starts
    text: str = field(repr=False)  # so that no log or traceback shows it
    confidence: float

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))

    @property
    def height(self) -> float:
        return float(np.linalg.norm(self.corners[3] - self.corners[0]))

    @property
    def elongation(self) -> float:
        return max(self.length, self.height) / max(min(self.length, self.height), 1)

    @property
    def centre(self) -> np.ndarray:
        return self.corners.mean(0)


class LineReader:
    """Several threads may call it at once."""

    def __init__(self) -> None:
        settings = SETTINGS | {"Det.model_path": str(without_vanishing_weights(FINDER))}
        self._finder: Any = RapidOCR(params=settings | {"Global.use_rec": False})
        self._rough: Any = RapidOCR(params=settings | {"Global.use_rec": False} | ANY_TRACE)
        self._reader: Any = RapidOCR(params=settings | {"Global.use_det": False})

    def find(self, image: Image.Image, scale: float) -> list[np.ndarray]:
        """Each line's corners (4, 2), searched for with the picture at that scale.

        Small print is noticed at a scale at which its outline is too rough to read it by. So its
        surroundings are searched again, larger.
        """
        if scale > ROUGH_SCALE:
            return _find(self._finder, image, scale)
        lines = [Line(corners, "", 0) for corners in _find(self._rough, image, scale)]
        seams = [top / scale for top, _ in _bands(*_searched_size(image, scale)) if top]
        is_rough = [_is_rough(line, scale, seams) for line in lines]
        found = [line.corners for line in compress(lines, np.logical_not(is_rough))]
        for area in _surroundings([*compress(lines, is_rough)], image.size):
            part = _find(self._finder, image.crop(area), min(1, CLOSER * scale))
            found += [corners + area[:2] for corners in part]
        # Where the second search finds nothing, the rough outline is still worth reading.
        rough = (line.corners for line in compress(lines, is_rough))
        return found + [one for one in rough if not any(_holds(one, other) for other in found)]

    def read(self, image: Image.Image, corners: np.ndarray) -> Line:
        """Along its longer side, in whichever direction reads better."""
        line = Line(corners, "", 0)
        if line.height > 1.5 * line.length:
            corners = np.roll(corners, -1, axis=0)
        strip = _strip(image, corners)
        line = self._read(strip, corners)
        if line.confidence < PERFECTLY_READ and (band := _inked_band(strip)):
            strip = band
            line = max(line, self._read(strip, corners), key=lambda line: line.confidence)
        if line.confidence >= WELL_READ:
            return line
        turned = self._read(strip.rotate(180), np.roll(corners, 2, axis=0))
        return turned if turned.confidence > line.confidence + 0.1 else line

    def _read(self, strip: Image.Image, corners: np.ndarray) -> Line:
        result = self._reader(np.ascontiguousarray(np.asarray(strip)[..., ::-1]))
        if not result.txts:
            return Line(corners, "", 0)
        return Line(corners, result.txts[0], float(result.scores[0]))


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


def _is_rough(line: Line, scale: float, seams: list[float]) -> bool:
    """Thin, or fairly thin and cut in two by the bands that begin at `seams`."""
    top, bottom = line.corners[:, 1].min(), line.corners[:, 1].max()
    is_cut = any(top < seam + OVERLAP / scale and seam < bottom for seam in seams)
    return min(line.height, line.length) * scale < THIN * (2 if is_cut else 1)


def _holds(outline: np.ndarray, other: np.ndarray) -> bool:
    return cv2.pointPolygonTest(outline.astype(np.float32), other.mean(0).tolist(), False) >= 0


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


def _surroundings(lines: list[Line], size: tuple[int, int]) -> list[tuple[int, int, int, int]]:
    """Corners of the areas around the lines, merged where they touch."""
    cell = 8
    mask = np.zeros((size[1] // cell + 1, size[0] // cell + 1), np.uint8)
    for line in lines:
        start, end = line.corners.min(0), line.corners.max(0)
        thickness = min(line.height, line.length)
        # Along the line there may be more of it.
        margin = thickness + min(5 * thickness, FURTHEST) * (end - start) / (end - start).max()
        (left, top), (right, bottom) = (
            (np.array([start - margin, end + margin]) // cell).clip(0).astype(int)
        )
        mask[top : bottom + 1, left : right + 1] = 1
    boxes = (cell * cv2.connectedComponentsWithStats(mask)[2][1:, :4]).tolist()
    return [(x, y, min(x + w, size[0]), min(y + h, size[1])) for x, y, w, h in boxes]


def _bands(width: int, height: int) -> Iterator[tuple[int, int]]:
    tallest = max(4 * OVERLAP, BAND_PIXELS // width // 32 * 32)
    count = max(1, -(-(height - OVERLAP) // (tallest - OVERLAP)))
    step = 32 * -(-(height - OVERLAP) // (32 * count))
    for number in range(count):
        yield number * step, min(height, (number + 1) * step + OVERLAP)


def rows(lines: list[Line]) -> Iterator[list[Line]]:
    """Lines that continue each other, as the groups of digits on a card do."""
    following = {}
    for number, line in enumerate(lines):
        along = (line.corners[1] - line.corners[0]) / max(line.length, 1)
        steps = np.array([other.corners[[0, 3]].mean(0) for other in lines])
        steps -= line.corners[[1, 2]].mean(0)
        ahead, aside = steps @ along / line.height, steps @ [-along[1], along[0]] / line.height
        fits = (np.abs(aside) < 0.6) & (ahead > -1) & (ahead < 2.5)
        fits[number] = False
        if fits.any():
            following[number] = int(np.where(fits, ahead, np.inf).argmin())
    for first in sorted(following.keys() - following.values()):
        row = [first]
        while row[-1] in following and following[row[-1]] not in row:
            row.append(following[row[-1]])
        yield [lines[number] for number in row]
