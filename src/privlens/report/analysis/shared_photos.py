"""Which photos two datasets have in common."""

import numpy as np
import pandas as pd

from privlens.core.photo_ids import worldwide_id


def rows_in(other: pd.DataFrame, photos: pd.DataFrame, are_related: bool) -> np.ndarray:
    """(photos,): the row of each in `other`, or -1. Both tables have `id`, `label` and `sha256`.

    A photo is known by its bytes or its Flickr id. Any other id counts only if no bytes contradict
    it, and if the datasets are related by `like` or give the same labels to all ids in common.
    """
    by_id = _rows(other.id, photos.id)
    found = by_id >= 0
    ours, theirs = photos[found], other.iloc[by_id[found]]
    hashes = np.array([ours.sha256, theirs.sha256])
    agrees = (hashes[0] == hashes[1]) | (hashes == "").any(0)
    if are_related or (ours.label.to_numpy() == theirs.label.to_numpy()).all():
        found[found] = agrees
    else:
        found[:] = False
    rows = np.where(found, by_id, _rows(other.id.map(worldwide_id), photos.id.map(worldwide_id)))
    return np.where(rows >= 0, rows, _rows(other.sha256, photos.sha256))


def _rows(keys: pd.Series, wanted: pd.Series) -> np.ndarray:
    rows = {key: row for row, key in enumerate(keys) if key}
    return np.array([rows.get(key, -1) for key in wanted])
