"""Reads a line of text, whichever way round it stands."""

import unicodedata

import numpy as np
from PIL import Image, ImageOps

from privlens.vision.text.lines import SMALLEST_PRINT, Line
from privlens.vision.text.networks import CharacterNetwork

WELL_READ, PERFECTLY_READ = 0.85, 0.98
SURELY_READ = 0.95  # mirrored print can reach 0.9
THINNEST_INK, LOOSE = 6, 0.42  # in pixels, and as a share of a strip's height
MAX_STRIP_HEIGHT = 192  # pixels. The network shrinks each strip to a quarter of this


class LineReader:
    """Several threads may call it at once."""

    def __init__(self) -> None:
        self._network = CharacterNetwork()

    def read(self, image: Image.Image, corners: np.ndarray) -> Line:
        """Along its longer side, in whichever direction reads better. A selfie may be mirrored."""
        line = Line(corners, "", 0)
        if line.height > 1.5 * line.length:
            corners = np.roll(corners, -1, axis=0)
        strip = _strip(image, Line(corners, "", 0))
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

    def shows_print(self, image: Image.Image, line: Line) -> bool:
        """Whether a rough outline holds any character. Those of a leaf or a fence hold none."""
        corners = np.roll(line.corners, -1, axis=0) if line.height > line.length else line.corners
        strip = _strip(image, Line(corners, "", 0))
        return any(self._read(each, corners).text for each in (strip, strip.rotate(180)))

    def _read(self, strip: Image.Image, corners: np.ndarray) -> Line:
        text, confidence, columns = self._network.read(strip)
        if not text.strip():
            return Line(corners, "", 0)
        # A space is put halfway between its neighbours.
        inked = [number for number, character in enumerate(text) if not character.isspace()]
        middles = np.interp(range(len(text)), inked, columns[inked]).tolist()
        forms = [unicodedata.normalize("NFKC", character) for character in text]
        places = tuple(middle for form, middle in zip(forms, middles, strict=True) for _ in form)
        # A margin may be read as a space, which would hide from patterns where the line starts.
        text = "".join(forms)
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        return Line(corners, text[start:end], confidence, places[start:end])


def _strip(image: Image.Image, line: Line) -> Image.Image:
    if line.height <= MAX_STRIP_HEIGHT:
        return line.strip_of(image)
    return line.strip_of(image, Image.Resampling.NEAREST).reduce(2)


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
