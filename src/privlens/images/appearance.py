"""A perceptual hash, which a photo shares with its resized and recompressed copies."""

from pathlib import Path

import imagehash
import numpy as np

from privlens.images.photos import UnreadablePhoto, read_photo

HASH_SIDE = 16  # the hash has its square in bits. With 8, different photos come too near
DECODED_SIDE = 128
MIN_CONTRAST = 2  # in grey levels. The hash of a blank picture is that of its noise


def appearance_of(path: str) -> str:
    """In hexadecimal digits. Empty for a blank picture, and where there is none."""
    try:
        grey = read_photo(Path(path), DECODED_SIDE).image.convert("L")
    except UnreadablePhoto:
        return ""
    is_blank = np.asarray(grey).std() < MIN_CONTRAST
    return "" if is_blank else str(imagehash.phash(grey, HASH_SIDE))
