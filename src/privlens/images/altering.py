"""What platforms and poor light do to a photo. It is done in memory, and no copy is stored."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from privlens.images.photos import MAX_PIXELS, WORKING_SIDE, Photo, as_photo, decoding, read_photo
from privlens.settings.datasets import Alteration


def alteration_in(about: Mapping[str, Any]) -> Alteration | None:
    """From the facts that are stored with detections or features."""
    return Alteration(**about["alter"]) if about.get("alter") else None


def read_altered(path: Path, alteration: Alteration | None, side: int = WORKING_SIDE) -> Photo:
    """`read_photo`. Boxes still refer to the pixels of the original."""
    if alteration is None:
        return read_photo(path, side)
    original = read_photo(path, side=MAX_PIXELS)
    with decoding():
        seed = int.from_bytes(hashlib.sha256(path.read_bytes()).digest()[:8])
        image = altered(original.image, alteration, seed)
        return Photo(as_photo(image, side).image, original.size)


def altered(image: Image.Image, alteration: Alteration, seed: int) -> Image.Image:
    """In the order in which a camera and then a platform would do it."""
    if alteration.blur:
        image = image.filter(ImageFilter.GaussianBlur(alteration.blur))
    if alteration.brightness is not None:
        image = ImageEnhance.Brightness(image).enhance(alteration.brightness)
    if alteration.noise:
        pixels = np.asarray(image)
        noise = np.random.default_rng(seed).standard_normal(pixels.shape, np.float32)
        noisy = pixels + alteration.noise * noise
        image = Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))
    if alteration.longer_side and alteration.longer_side < max(image.size):
        scale = alteration.longer_side / max(image.size)
        width, height = (max(1, round(scale * side)) for side in image.size)
        image = image.resize((width, height), Image.Resampling.LANCZOS)
    if alteration.jpeg_quality:
        image.save(stream := io.BytesIO(), "JPEG", quality=alteration.jpeg_quality)
        image = Image.open(stream).convert("RGB")
    return image
