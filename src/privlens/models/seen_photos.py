"""The photos that weights have learnt from, as hashes, so that no score counts them again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privlens.core.same_photos import Identities, shortened

NO_FOLD = -1


@dataclass(frozen=True)
class SeenPhotos:
    photos: Identities
    held_out_by: np.ndarray  # (photos,): the fold that did not learn from it, or NO_FOLD

    @classmethod
    def of(cls, photos: pd.DataFrame, is_cross_validated: bool) -> "SeenPhotos":
        if not is_cross_validated:
            photos = photos[photos.split != "test"].assign(fold=NO_FOLD)
        return cls(Identities.of(photos), photos.fold.to_numpy(np.int8))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "SeenPhotos":
        """Version 3 of weights has no appearances, and has a worldwide id in the id's place."""
        ids = arrays["ids"]
        appearances = arrays.get("appearances", np.zeros((len(ids), 4), np.int64))
        photos = Identities(ids, arrays.get("worldwide", ids), arrays["contents"], appearances)
        return cls(photos, arrays["held_out_by"])

    def as_arrays(self) -> dict[str, np.ndarray]:
        return vars(self.photos) | {"held_out_by": self.held_out_by}

    def find(self, photos: pd.DataFrame, is_related: bool) -> tuple[np.ndarray, np.ndarray]:
        """Whether each was seen, and the fold that held it out. `is_related` says that the two
        datasets are, by `like`."""
        ours = Identities.of(photos)
        rows = ours.rows_in(self.photos, "same" if is_related else "same unless the bytes differ")
        return rows >= 0, np.append(self.held_out_by, NO_FOLD)[rows]

    def fold_that_held_out(self, sha256: str) -> int | None:
        folds = self.held_out_by[self.photos.contents == shortened([sha256])[0]]
        return int(folds[0]) if sha256 and len(folds) and folds[0] != NO_FOLD else None
