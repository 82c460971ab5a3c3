"""From a picture to a network's input."""

import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image


class Pixels:
    """What Transformers' image processors do, without importing them."""

    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "preprocessor_config.json").read_bytes())

    def __call__(self, image: Image.Image, size: tuple[int, int] | None = None) -> np.ndarray:
        """(1, 3, height, width), by default at the model's fixed size."""
        fixed = self._config["size"]
        size = size or (
            tuple(fixed) if isinstance(fixed, list) else (fixed["width"], fixed["height"])
        )
        mean, spread = (np.float32(self._config[key]) for key in ("image_mean", "image_std"))
        resampling = Image.Resampling(self._config.get("resample", Image.Resampling.BILINEAR))
        pixels = np.asarray(image.resize(size, resampling), np.float32) / 255
        return np.ascontiguousarray(((pixels - mean) / spread).transpose(2, 0, 1))[None]


def for_text(pixels: np.ndarray) -> np.ndarray:
    """From RGB to what PP-OCR's networks take (1, 3, height, width): blue first, from -1 to 1."""
    return cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
