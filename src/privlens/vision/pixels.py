"""What Transformers' image processors do to a photo, without importing them."""

import json
from pathlib import Path

import numpy as np
from PIL import Image


class Pixels:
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
