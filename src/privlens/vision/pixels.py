"""From a picture to a network's input."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

Resize = Callable[[Image.Image, tuple[int, int], Image.Resampling], np.ndarray]


def resize_by_pillow(
    image: Image.Image, size: tuple[int, int], resampling: Image.Resampling
) -> np.ndarray:
    return np.asarray(image.resize(size, resampling))


def resize_for(precision: str) -> Resize:
    """Transformers resizes in torch, which rounds a few pixels otherwise than Pillow does. That
    shows in a study's tables. In 8 bits it is lost, and a scan starts sooner without torch."""
    if precision == "int8":
        return resize_by_pillow
    import torch

    def resize_by_torch(
        image: Image.Image, size: tuple[int, int], resampling: Image.Resampling
    ) -> np.ndarray:
        mode = "bilinear" if resampling == Image.Resampling.BILINEAR else "bicubic"
        pixels = torch.from_numpy(np.array(image))[None].permute(0, 3, 1, 2)
        resized = torch.nn.functional.interpolate(pixels, size[::-1], mode=mode, antialias=True)
        return resized[0].permute(1, 2, 0).numpy()  # (height, width, 3)

    return resize_by_torch


class Pixels:
    """What Transformers' image processors do, without importing them."""

    def __init__(self, folder: Path, resize: Resize = resize_by_pillow) -> None:
        self._resize = resize
        self._config = json.loads((folder / "preprocessor_config.json").read_bytes())

    def __call__(self, image: Image.Image, size: tuple[int, int] | None = None) -> np.ndarray:
        """(1, 3, height, width), by default at the model's fixed size."""
        fixed = self._config["size"]
        size = size or (
            tuple(fixed) if isinstance(fixed, list) else (fixed["width"], fixed["height"])
        )
        mean, spread = (np.float32(self._config[key]) for key in ("image_mean", "image_std"))
        resampling = Image.Resampling(self._config.get("resample", Image.Resampling.BILINEAR))
        pixels = self._resize(image, size, resampling).astype(np.float32) / 255
        return np.ascontiguousarray(((pixels - mean) / spread).transpose(2, 0, 1))[None]


def for_text(pixels: np.ndarray) -> np.ndarray:
    """From RGB to what PP-OCR's networks take (1, 3, height, width): blue first, from -1 to 1."""
    return cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
