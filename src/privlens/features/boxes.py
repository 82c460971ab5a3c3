"""Boxes as a model's input: (photos, boxes, 6), with rows of zeros where a photo has fewer.

A box's row is its category's number, counted from 1, its confidence, and then the x and y of its
centre, its width and its height, as shares of the photo.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

CATEGORY, CONFIDENCE, CENTRE, SIZE = 0, 1, slice(2, 4), slice(4, 6)
MOST_BOXES = 100  # of a photo, the most confident. Pairs of them are compared
BOX = ["left", "top", "width", "height"]
PHOTO_SIZE = ["photo_width", "photo_height"]


def box_matrix(boxes: pd.DataFrame, photos: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """`boxes` has the columns of detections, and `photos` has `id` and its size in pixels.

    If any photo's size is unknown, all are taken to be as large as the boxes reach. With two
    scales, a model could tell which photos' files are there."""
    boxes = boxes[boxes.category.isin(names) & boxes.id.isin(photos.id)].dropna(subset=BOX)
    boxes = boxes.sort_values("confidence", ascending=False, kind="stable")
    boxes = boxes.groupby("id").head(MOST_BOXES)
    rows, slots = pd.Index(photos.id).get_indexer(boxes.id), boxes.groupby("id").cumcount()
    starts, sizes = np.hsplit(boxes[BOX].to_numpy(float), 2)
    wholes = photos[PHOTO_SIZE].to_numpy(float)[rows]  # (boxes, 2)
    if not wholes.all():
        wholes = (starts + sizes).max(0, initial=1)
    numbers = pd.Index(names).get_indexer(boxes.category) + 1
    matrix = np.zeros((len(photos), slots.to_numpy().max(initial=0) + 1, 6), np.float32)
    matrix[rows, slots] = np.column_stack(
        [numbers, boxes.confidence.to_numpy(float), (starts + sizes / 2) / wholes, sizes / wholes]
    )
    return matrix


def box_table(matrix: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """A row per box: where it lies in `matrix`, as `photo` and `slot`, and its edges as shares."""
    photos, slots = matrix[..., CATEGORY].nonzero()
    rows = matrix[photos, slots]
    table = pd.DataFrame(
        np.hstack([rows[:, CENTRE] - rows[:, SIZE] / 2, rows[:, SIZE]]), columns=BOX
    )
    categories = pd.array(np.asarray(names, object)[rows[:, CATEGORY].astype(int) - 1], "str")
    facts = {"photo": photos, "slot": slots, "category": categories}
    return pd.DataFrame(facts).assign(confidence=rows[:, CONFIDENCE]).join(table)


def stacked(photos: Sequence[np.ndarray]) -> np.ndarray:
    """From each photo's (boxes, 6) to one matrix."""
    matrix = np.zeros((len(photos), max([1, *map(len, photos)]), 6), np.float32)
    for row, own in zip(matrix, photos, strict=True):
        row[: len(own)] = own
    return matrix
