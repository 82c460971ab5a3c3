"""Whatever is found in a photo: an object, a line of text, a detail in it, or a code."""

from typing import NamedTuple

# Detectors store every box down to this confidence, so the threshold can change for free.
STORED_CONFIDENCE = 0.05

PERSON, FACE = "person", "face"

# Both are in pixels of the upright photo at its full size.
Box = tuple[float, float, float, float]  # left, top, width, height
Outline = tuple[tuple[float, float], ...]  # the corners of a polygon
NO_BOX: Box = (float("nan"),) * 4
# A region's columns in a stored table.
COLUMNS = ("category", "confidence", "left", "top", "width", "height")
Row = tuple[str, float, float, float, float, float]


class Region(NamedTuple):
    kind: str
    confidence: float
    box: Box
    outline: Outline | None = None

    @property
    def area(self) -> float:
        return self.box[2] * self.box[3]

    def as_row(self) -> Row:
        return self.kind, self.confidence, *self.box
