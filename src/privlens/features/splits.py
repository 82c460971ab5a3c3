"""Which photos a model is fitted on, stopped on and scored on."""

import hashlib
import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.download.losses import reasons

SPLITS = ("train", "val", "test")
# One in five each for validation and for the test.
PATTERN = np.array(["train", "val", "test", "train", "train"])
SMALLEST_DRAWN_CLASS = 30
LEAKS = {"sha256": "copy of a photo in another split", "group": "of a group in another split"}
Masks = tuple[np.ndarray, np.ndarray, np.ndarray]
log = logging.getLogger(__name__)


def assign(
    photos: pd.DataFrame,
    folds: int | None,
    seed: int,
    earlier: pd.DataFrame | None = None,
    may_grow: bool = True,
) -> pd.DataFrame:
    """Add `rank`, and from it `split` and `fold`. Under cross-validation every photo is a test
    photo once.

    A photo's rank comes from its id alone, so that others can come and go. A list that may not
    grow is dealt out instead, which gives each class exact shares. Photos keep the rank that they
    have in `earlier`, and related photos share one.
    """
    # Shuffled by a hash, which no library's version can change.
    order = photos.id.map(lambda name: hashlib.sha256(f"{seed}:{name}".encode()).hexdigest())
    before = (photos if earlier is None else earlier).set_index("id")
    before = before.reindex(photos.id, columns=["rank", "split"]).set_axis(photos.index)
    leader = _leaders(photos, order, before["rank"].notna())

    def placed(rank: pd.Series, for_val: pd.Series) -> pd.DataFrame:
        rank = before["rank"].fillna(rank)[leader].set_axis(photos.index).astype(int)
        if folds:
            return photos.assign(split="test", fold=rank % folds, rank=rank)
        given = set(photos.split) - {""}
        split = photos.split if given else PATTERN[rank % 5]
        if given and "val" not in given:
            was_placed = before["rank"].notna() & before.split.isin(["train", "val"])
            for_val = for_val.mask(was_placed, before.split == "val")[leader].to_numpy()
            split = photos.split.mask((photos.split == "train") & for_val, "val")
        return photos.assign(split=split, fold=0, rank=rank)

    drawn = order.map(lambda digest: int(digest[-8:], 16))
    result = placed(drawn, drawn % 5 == 2)
    if may_grow and _is_even_enough(result, folds):
        return result
    # Only leaders are dealt a rank, and those of lost photos last, so that they leave no gaps.
    is_lost = (photos.lost != "").groupby(leader).transform("all")
    leading = (is_lost.astype(int).astype(str) + order).where(leader == photos.index)
    in_class = leading.groupby(photos.label).rank(method="first") - 1
    in_split = leading.groupby([photos.label, photos.split]).rank(method="first")
    result = placed(in_class, in_split % 5 == 2)
    if earlier is not None and _lack(result[result.lost == ""], folds):
        log.warning("The earlier splits now lack a class, so all photos are split anew")
        return assign(photos, folds, seed, None, may_grow)
    return result


def _is_even_enough(photos: pd.DataFrame, folds: int | None) -> bool:
    """Chance would leave some split with few photos of a small class, or with none."""
    usable = photos[photos.lost == ""]
    return usable.label.value_counts().min() >= SMALLEST_DRAWN_CLASS and not _lack(usable, folds)


def _leaders(photos: pd.DataFrame, order: pd.Series, is_placed: pd.Series) -> np.ndarray:
    """For each photo, the row whose rank it takes: of those with the same bytes or `group`, one
    that has a rank already, or else the first by the hash. Only a group moves a placed photo."""
    keys = photos.reindex(columns=["sha256", "group"], fill_value="")
    queue = pd.DataFrame({"is_new": ~is_placed, "order": order}).sort_values(["is_new", "order"])
    place = pd.Series(np.arange(len(queue)), queue.index).reindex(photos.index)
    before = None
    while not place.equals(before):  # a copy may join two groups
        before = place
        for _, key in keys.items():
            place = place.groupby(key).transform("min").where(key != "", place)
    stays = is_placed & (keys.group == "")
    return np.where(stays, photos.index, queue.index[place])


def without_leaks(photos: pd.DataFrame) -> pd.DataFrame:
    """Photos with the same bytes, or of one group, may lie across splits that are given or kept.
    Only those in the earliest split or fold stay, so that no model is scored on what it has seen.
    """
    photos = photos.copy()
    place = photos.fold + photos.split.map({name: n for n, name in enumerate(SPLITS)})
    for column, reason in LEAKS.items():
        key = photos[column].where((photos[column] != "") & (photos.lost == ""))
        photos.loc[place > place.groupby(key).transform("min"), "lost"] = reason
    return photos


def unevenness(photos: pd.DataFrame, folds: int | None) -> str:
    """For drawn splits: a warning in words, if large groups have left one far from its share."""
    parts = photos.fold if folds else photos.split
    for part, share in parts.value_counts(normalize=True).items():
        meant = 1 / folds if folds else list(PATTERN).count(part) / len(PATTERN)
        by_chance = 4 * (meant * (1 - meant) / len(photos)) ** 0.5
        if abs(share - meant) > max(meant / 3, by_chance):
            name = f"Fold {part + 1}" if folds else f"The '{part}' split"
            return f"{name} holds {share:.0%} of the photos, not {meant:.0%}."
    return ""


def dealt_with(photos: pd.DataFrame, seed: int) -> bool:
    """Whether this seed gave the ranks of a stored table that does not name its seed."""
    again = assign(photos[["id", "label", "split"]].assign(lost=""), 2, seed, may_grow=False)
    return again["rank"].equals(photos["rank"])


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
    if lack := _lack(photos[photos.lost == ""], folds):
        lost = photos[photos.lost != ""]
        raise PrivlensError(
            f"{dataset}: {lack}" + (f". Left out: {reasons(lost)}" if len(lost) else "")
        )


def _lack(photos: pd.DataFrame, folds: int | None) -> str:
    for fold, masks in enumerate(partitions(photos, folds)):
        for split, mask in zip(SPLITS, masks, strict=True):
            for label, name in enumerate(("public", "private")):
                if not (photos.label[mask] == label).any():
                    where = f"the '{split}' split" + (f" of fold {fold + 1}" if folds else "")
                    total = (photos.label == label).sum()
                    return f"{where} has no usable {name} photo. The dataset has {total} in all"
    return ""
