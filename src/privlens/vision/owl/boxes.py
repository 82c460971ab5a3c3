"""From OWL-ViT's proposals to scored boxes.

Each patch of a picture proposes one box. Its row holds the embedding of what is in the box, a shift
and a scale for its logits, and then the box's centre, width and height as shares of the picture.
"""

import numpy as np


def scores_of(proposals: np.ndarray, words: np.ndarray) -> np.ndarray:
    """(patches, words). A word's scores do not depend on the other words."""
    embeddings, shift, scale = proposals[:, :-6], proposals[:, -6:-5], proposals[:, -5:-4]
    return (1 + np.tanh((embeddings @ words.T + shift) * scale / 2)) / 2


def corners_of(proposals: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """(patches, 4): left, top, right and bottom in a picture of that size."""
    centres, halves = proposals[:, -4:-2], proposals[:, -2:] / 2
    return np.hstack([centres - halves, centres + halves]).clip(0, 1) * (*size, *size)


def distinct(corners: np.ndarray, scores: np.ndarray, least: float, iou: float) -> list[int]:
    """Non-maximum suppression: the boxes from the `least` score that repeat no better one."""
    waiting = np.flatnonzero(scores >= least)
    waiting, kept = waiting[np.argsort(-scores[waiting], kind="stable")], []
    areas = (corners[:, 2:] - corners[:, :2]).prod(1)
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        starts = np.maximum(corners[best, :2], corners[waiting, :2])
        shared = (np.minimum(corners[best, 2:], corners[waiting, 2:]) - starts).clip(0).prod(1)
        waiting = waiting[shared <= iou * (areas[best] + areas[waiting] - shared)]
        kept.append(int(best))
    return kept
