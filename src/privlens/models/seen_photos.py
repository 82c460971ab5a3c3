"""The photos that weights have learnt from, as hashes, so that no score counts them again."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privlens.core.photo_ids import worldwide_id

NO_BYTES, NO_FOLD = 0, -1


@dataclass(frozen=True)
class SeenPhotos:
    """Each array is (photos,)."""

    ids: np.ndarray
    contents: np.ndarray  # or NO_BYTES, where the dataset had no file
    held_out_by: np.ndarray  # the fold that did not learn from it, or NO_FOLD

    @classmethod
    def of(cls, photos: pd.DataFrame, is_cross_validated: bool) -> "SeenPhotos":
        if not is_cross_validated:
            photos = photos[photos.split != "test"].assign(fold=NO_FOLD)
        return cls(_of_ids(photos.id), _shortened(photos.sha256), photos.fold.to_numpy(np.int8))

    def among(self, photos: pd.DataFrame) -> np.ndarray:
        """(photos,): those with the same bytes, or with the same id unless the bytes tell them
        apart."""
        ids, contents = _of_ids(photos.id), _shortened(photos.sha256)
        has_bytes = contents != NO_BYTES
        is_worldwide = (photos.id.map(worldwide_id) != "").to_numpy(bool)
        return (
            (has_bytes & np.isin(contents, self.contents))
            | ((~has_bytes | is_worldwide) & np.isin(ids, self.ids))
            | np.isin(ids, self.ids[self.contents == NO_BYTES])
        )

    def fold_that_held_out(self, sha256: str) -> int | None:
        folds = self.held_out_by[self.contents == _shortened([sha256])[0]]
        return int(folds[0]) if sha256 and len(folds) and folds[0] != NO_FOLD else None


def _of_ids(ids: Iterable[str]) -> np.ndarray:
    names = (worldwide_id(name) or name for name in ids)
    return _shortened(hashlib.sha256(name.encode()).hexdigest() for name in names)


def _shortened(digests: Iterable[str]) -> np.ndarray:
    """To 60 bits."""
    return np.array([int(digest[:15], 16) if digest else NO_BYTES for digest in digests], np.int64)
