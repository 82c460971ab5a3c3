"""A detected object, as every detector and every file of detections gives it."""

from typing import NamedTuple

# Detectors store every box down to this confidence, so the threshold can change for free.
STORED_CONFIDENCE = 0.05

Box = tuple[float, float, float, float]  # left, top, width, height
NO_BOX: Box = (float("nan"),) * 4


class Found(NamedTuple):
    """One box, in pixels of the upright photo at its full size."""

    category: str
    confidence: float
    left: float
    top: float
    width: float
    height: float
