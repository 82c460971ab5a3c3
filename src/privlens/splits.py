"""Which photos a model is fitted on, stopped on and scored on."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from privlens.errors import PrivlensError

SPLITS = ("train", "val", "test")
# One in five each for validation and for the test.
PATTERN = np.array(["train", "val", "test", "train", "train"])
Masks = tuple[np.ndarray, np.ndarray, np.ndarray]


def assign(photos: pd.DataFrame, folds: int | None, seed: int) -> pd.DataFrame:
    """Add `split`, `fold` and `rank`. Under cross-validation every photo is a test photo once."""
    # Shuffled by a hash, which no library's version can change.
    order = photos.id.map(lambda name: hashlib.sha256(f"{seed}:{name}".encode()).hexdigest())
    rank = order.groupby(photos.label).rank(method="first").astype(int) - 1
    if folds:
        return photos.assign(split="test", fold=rank % folds, rank=rank)
    given = set(photos.split) - {""}
    split = photos.split if given else PATTERN[rank % 5]
    if given and "val" not in given:
        place = order.groupby([photos.label, photos.split]).rank(method="first")
        split = photos.split.mask((photos.split == "train") & (place % 5 == 2), "val")
    return photos.assign(split=split, fold=0, rank=rank)


def partitions(photos: pd.DataFrame, folds: int | None) -> Iterator[Masks]:
    """For each fold, masks of its training, validation and test photos."""
    if not folds:
        train, val, test = ((photos.split == split).to_numpy() for split in SPLITS)
        yield train, val, test
    for fold in range(folds or 0):
        test = (photos.fold == fold).to_numpy()
        val = ~test & ((photos["rank"] // folds + fold) % 5 == 0).to_numpy()
        yield ~test & ~val, val, test


def require_both_classes(dataset: str, photos: pd.DataFrame, folds: int | None) -> None:
    for fold, masks in enumerate(partitions(photos, folds)):
        for split, mask in zip(SPLITS, masks, strict=True):
            for label, name in enumerate(("public", "private")):
                if not (photos.label[mask] == label).any():
                    where = f"the '{split}' split" + (f" of fold {fold + 1}" if folds else "")
                    raise PrivlensError(
                        f"{dataset}: {where} has no usable {name} photo. "
                        f"The dataset has {(photos.label == label).sum()} of them in all"
                    )
