"""The two PP-OCR networks inside RapidOCR's wheel: the finder of lines, and their reader.

RapidOCR's own code takes 0.7 s to import, and adds a third to each search. So the networks are run
here, and the tests hold the results to RapidOCR's.
"""

from importlib.metadata import distribution
from math import ceil
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pyclipper
from PIL import Image

from privlens.vision import onnx_runtime
from privlens.vision.pixels import for_text
from privlens.vision.text.faster_copies import in_8_bits, without_vanishing_weights

MODELS = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
FINDER = MODELS / "PP-OCRv6_det_small.onnx"
READER = MODELS / "PP-OCRv6_rec_small.onnx"
MIN_CORE_THICKNESS, MIN_LINE_THICKNESS = 3, 5  # pixels
GROWTH = 1.6  # a line reaches beyond its core by this times the core's area over its perimeter
STRIP_HEIGHT, MIN_STRIP_WIDTH = 48, 96  # as the reader takes them


class Thresholds(NamedTuple):
    pixel: float  # the probability from which a pixel belongs to the core of a line
    line: float  # the least mean probability within a core's rectangle


class LineNetwork:
    """It gives each pixel's probability of lying in a line's core, which is the line shrunk
    (Liao et al., Real-time scene text detection with differentiable binarization)."""

    def __init__(self, precision: str = "float32") -> None:
        path = without_vanishing_weights(FINDER)
        path = in_8_bits(path) if precision == "int8" else path
        self._session = onnx_runtime.session(path, keeps_memory=True)

    def lines(self, pixels: np.ndarray, least: Thresholds) -> list[np.ndarray]:
        """From RGB (height, width, 3), both multiples of 32, to each line's corners (4, 2)."""
        probabilities = self._session.run(None, {"x": for_text(pixels)})[0][0, 0]
        cores = cv2.dilate((probabilities > least.pixel).astype(np.uint8), np.ones((2, 2)))
        last_pixel = np.array(cores.shape[::-1]) - 1
        found = []
        for contour in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            core = cv2.minAreaRect(contour)
            if min(core[1]) < MIN_CORE_THICKNESS or _mean_within(core, probabilities) < least.line:
                continue
            line = _grown(core)
            corners = _clockwise(cv2.boxPoints(line).round().clip(0, last_pixel))
            sides = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
            if min(line[1]) >= MIN_LINE_THICKNESS and sides.min() >= MIN_LINE_THICKNESS - 1:
                found.append(corners)
        return sorted(found, key=lambda corners: (corners[0, 1], corners[0, 0]))


class Reading(NamedTuple):
    text: str
    confidence: float  # the mean of its characters'
    middles: np.ndarray  # of each character, as a share of the strip's width


class CharacterNetwork:
    """It gives each column of a strip a character or a blank. A run of one counts once."""

    def __init__(self) -> None:
        self._session = onnx_runtime.session(READER)
        known = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._characters = ["", *known, " "]

    def read(self, strip: Image.Image) -> Reading:
        own_width = STRIP_HEIGHT * (strip.width / strip.height)
        width = max(MIN_STRIP_WIDTH, int(own_width))
        resized = cv2.resize(np.asarray(strip), (min(width, ceil(own_width)), STRIP_HEIGHT))
        pixels = np.zeros((1, 3, STRIP_HEIGHT, width), np.float32)
        pixels[..., : resized.shape[1]] = for_text(resized)
        probabilities = self._session.run(None, {"x": pixels})[0][0]  # (columns, characters)
        best = probabilities.argmax(1)
        columns = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._characters[number] for number in best[columns])
        confidence = float(probabilities[columns, best[columns]].mean()) if text else 0.0
        inked_columns = len(best) * own_width / max(MIN_STRIP_WIDTH, own_width)
        return Reading(text, round(confidence, 5), (columns + 0.5) / inked_columns)


def _mean_within(rectangle: cv2.typing.RotatedRect, probabilities: np.ndarray) -> float:
    corners = cv2.boxPoints(rectangle)
    last_pixel = np.array(probabilities.shape[::-1]) - 1
    left, top = np.floor(corners.min(0)).clip(0, last_pixel).astype(int)
    right, bottom = np.ceil(corners.max(0)).clip(0, last_pixel).astype(int) + 1
    mask = np.zeros((bottom - top, right - left), np.uint8)
    cv2.fillPoly(mask, [(corners - (left, top)).astype(np.int32)], 1)
    return float(cv2.mean(probabilities[top:bottom, left:right], mask)[0])


def _grown(core: cv2.typing.RotatedRect) -> cv2.typing.RotatedRect:
    width, height = core[1]
    offset = pyclipper.PyclipperOffset()
    offset.AddPath(cv2.boxPoints(core), pyclipper.JT_ROUND, pyclipper.ET_CLOSEDPOLYGON)
    (outline,) = offset.Execute(GROWTH * width * height / (2 * (width + height)))
    return cv2.minAreaRect(np.array(outline))


def _clockwise(corners: np.ndarray) -> np.ndarray:
    """From the upper of the two that lie furthest left."""
    by_column = corners[np.argsort(corners[:, 0], kind="stable")]
    top_left, bottom_left = sorted(by_column[:2], key=lambda corner: corner[1])
    top_right, bottom_right = sorted(by_column[2:], key=lambda corner: corner[1])
    return np.array([top_left, top_right, bottom_right, bottom_left], np.float32)
