"""A line of text: where it is, and what it says."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from PIL import Image

SMALLEST_PRINT = 14  # pixels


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

    def strip_of(
        self, image: Image.Image, resampling: Image.Resampling = Image.Resampling.BICUBIC
    ) -> Image.Image:
        """What lies within its corners, turned level."""
        size = max(1, round(self.length)), max(1, round(self.height))
        quad = self.corners[[0, 3, 2, 1]].ravel().tolist()
        return image.transform(size, Image.Transform.QUAD, quad, resampling)
