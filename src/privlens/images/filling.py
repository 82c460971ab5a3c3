"""Fills holes in a picture from their surroundings. What was in them has no part in that."""

import cv2
import numpy as np


def filled_from_outside(pixels: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """`pixels` is (height, width, channels), and `holes` is True where they are to be replaced.

    The known pixels are averaged into ever smaller pictures until no hole is left, and each fills
    the holes of the next larger one ("pull-push", Gortler et al. 1996).
    """
    known = np.where(holes[..., None], 0, pixels).astype(np.float32)
    smooth = _pulled_and_pushed(known, (~holes).astype(np.float32))
    if np.issubdtype(pixels.dtype, np.integer):
        smooth = smooth.round()
    return np.where(holes[..., None], smooth.astype(pixels.dtype), pixels)


def _pulled_and_pushed(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`sums` are colours times their `weights` (height, width), which say how much is known."""
    height, width = weights.shape
    if max(height, width) == 1:
        return sums / max(weights.item(), 1e-12)
    smaller = np.atleast_3d(cv2.pyrDown(sums)), cv2.pyrDown(weights)
    coarse = np.atleast_3d(cv2.pyrUp(_pulled_and_pushed(*smaller), dstsize=(width, height)))
    return sums + (1 - weights[..., None]) * coarse
