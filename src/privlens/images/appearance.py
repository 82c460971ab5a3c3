"""A perceptual hash, which a photo shares with its resized and recompressed copies."""

from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from privlens.images.orientation import turned
from privlens.images.photos import UnreadablePhoto, read_photo

HASH_SIDE = 16  # the hash has its square in bits. With 8, different photos come too near
DECODED_SIDE = 128
MIN_CONTRAST = 2  # in grey levels. The hash of a blank picture is that of its noise


def appearance_of(path: str) -> str:
    """In hexadecimal digits. Empty for a blank picture, and where there is none."""
    try:
        return _hashed(read_photo(Path(path), DECODED_SIDE).image.convert("L"))
    except UnreadablePhoto:
        return ""


def appearances_in_each_turn(image: Image.Image) -> list[str]:
    """As it is, and then turned or mirrored in the seven other ways."""
    grey = image.resize((DECODED_SIDE, DECODED_SIDE), Image.Resampling.BOX).convert("L")
    return [_hashed(turned(grey, orientation)) for orientation in range(1, 9)]


def distance(first: str, second: str) -> int:
    """In bits. Blank pictures are far from all others."""
    return (int(first, 16) ^ int(second, 16)).bit_count() if first and second else HASH_SIDE**2


def _hashed(grey: Image.Image) -> str:
    is_blank = np.asarray(grey).std() < MIN_CONTRAST
    return "" if is_blank else str(imagehash.phash(grey, HASH_SIDE))
