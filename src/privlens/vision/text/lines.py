"""Finds lines of text and reads them, with the models inside RapidOCR's wheel."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import compress
from typing import Any

import cv2
import numpy as np
from PIL import Image

from privlens.vision import onnx_runtime  # noqa: F401  (switches the telemetry off)

# isort: split
from rapidocr import RapidOCR

# Named by their paths: RapidOCR would download a model that it knows only by name.
MODELS = files("rapidocr") / "models"
SETTINGS = {
    "Global.log_level": "critical",
    "Global.use_cls": False,  # it turns lines of digits over; reading both ways is surer
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    "Det.model_path": str(MODELS / "PP-OCRv6_det_small.onnx"),
    "Det.limit_type": "min",
    "Det.limit_side_len": 32,  # the sizes are chosen here
    "Rec.model_path": str(MODELS / "PP-OCRv6_rec_small.onnx"),
    "Rec.rec_img_shape": [3, 48, 96],  # short lines are padded to this
}
# A larger picture is searched in overlapping bands, which bounds the memory.
BAND_PIXELS, OVERLAP = 1_300_000, 64
WELL_READ = 0.85
# Up to this scale, a line that is found thinner than so many pixels is searched for again.
ROUGH_SCALE, THIN, CLOSER = 0.7, 40, 2.5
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
        self._finder: Any = RapidOCR(params=SETTINGS | {"Global.use_rec": False})
        self._rough: Any = RapidOCR(params=SETTINGS | {"Global.use_rec": False} | ANY_TRACE)
        self._reader: Any = RapidOCR(params=SETTINGS | {"Global.use_det": False})

    def find(self, image: Image.Image, scale: float) -> list[np.ndarray]:
        """Each line's corners (4, 2), searched for with the picture at that scale.

        Small print is noticed at a scale at which its outline is too rough to read it by. So its
        surroundings are searched again, larger.
        """
        if scale > ROUGH_SCALE:
            return _find(self._finder, image, scale)
        lines = [Line(corners, "", 0) for corners in _find(self._rough, image, scale)]
        is_thin = [min(line.height, line.length) * scale < THIN for line in lines]
        found = [line.corners for line in compress(lines, np.logical_not(is_thin))]
        for area in _surroundings([*compress(lines, is_thin)], image.size):
            part = _find(self._finder, image.crop(area), min(1, CLOSER * scale))
            found += [corners + area[:2] for corners in part]
        return found

    def read(self, image: Image.Image, corners: np.ndarray) -> Line:
        """Along its longer side, in whichever direction reads better."""
        line = Line(corners, "", 0)
        if line.height > 1.5 * line.length:
            corners = np.roll(corners, -1, axis=0)
        line = self._read(image, corners)
        if line.confidence >= WELL_READ:
            return line
        turned = self._read(image, np.roll(corners, 2, axis=0))
        return turned if turned.confidence > line.confidence + 0.1 else line

    def _read(self, image: Image.Image, corners: np.ndarray) -> Line:
        line = Line(corners, "", 0)
        size = max(1, round(line.length)), max(1, round(line.height))
        quad = corners[[0, 3, 2, 1]].ravel().tolist()
        strip = image.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
        result = self._reader(np.ascontiguousarray(np.asarray(strip)[..., ::-1]))
        return Line(corners, result.txts[0], float(result.scores[0])) if result.txts else line


def _find(finder: Any, image: Image.Image, scale: float) -> list[np.ndarray]:
    size = [max(32, 32 * round(side * scale / 32)) for side in image.size]
    pixels = np.asarray(image.resize((size[0], size[1]), Image.Resampling.BICUBIC))[..., ::-1]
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
        margin = thickness * (1 + 5 * (end - start) / (end - start).max())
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
