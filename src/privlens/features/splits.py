"""Which photos a model is fitted on, stopped on and scored on."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.same_photos import copies, units
from privlens.download.losses import reasons

SPLITS = ("train", "val", "test")
# One in five each for validation and for the test.
PATTERN = np.array(["train", "val", "test", "train", "train"])
SMALLEST_DRAWN_CLASS = 30
A_COPY = "copy of a photo in another split"
OF_A_GROUP = "of a group in another split"
Masks = tuple[np.ndarray, np.ndarray, np.ndarray]


def assign(
    photos: pd.DataFrame,
    folds: int | None,
    seed: int,
    earlier: pd.DataFrame | None = None,
    may_grow: bool = True,
    by_units: bool = True,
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
    unit = pd.Series(units(photos) if by_units else range(len(photos)), photos.index)
    leader = _leaders(photos, unit, order, before["rank"].notna())

    def placed(rank: pd.Series, for_val: pd.Series) -> pd.DataFrame:
        rank = before["rank"].fillna(rank)[leader].set_axis(photos.index).astype(int)
        if folds:
            return photos.assign(split="test", fold=rank % folds, rank=rank)
        given = set(photos.split) - {""}
        split = photos.split if given else PATTERN[rank % 5]
        if "train" in given and "val" not in given:
            was_placed = before["rank"].notna() & before.split.isin(["train", "val"])
            for_val = for_val.mask(was_placed, before.split == "val")[leader].to_numpy()
            split = photos.split.mask((photos.split == "train") & for_val, "val")
        return photos.assign(split=split, fold=0, rank=rank)

    drawn = order.map(lambda digest: int(digest[-8:], 16))
    result = placed(drawn, drawn % 5 == 2)
    if may_grow and _is_even_enough(result, unit, folds):
        return result
    # Only leaders are dealt a rank, and those of lost photos last, so that they leave no gaps.
    is_lost = (photos.lost != "").groupby(leader).transform("all")
    leading = (is_lost.astype(int).astype(str) + order).where(leader == photos.index)
    classes = _class_of_unit(photos.label, unit)
    in_class = leading.groupby(classes).rank(method="first") - 1
    in_split = leading.groupby([classes, photos.split]).rank(method="first")
    return placed(in_class, in_split % 5 == 2)


def _class_of_unit(labels: pd.Series, unit: pd.Series) -> pd.Series:
    """One with both classes counts for that of which it has more than its share."""
    is_mixed = labels.groupby(unit).transform("nunique") > 1
    private = (labels == 1).groupby(unit).transform("mean")
    return labels.mask(is_mixed, (private > (labels == 1).mean()).astype(int))


def _is_even_enough(photos: pd.DataFrame, unit: pd.Series, folds: int | None) -> bool:
    """Chance would leave some split with few photos of a small class, or with none."""
    usable = photos[photos.lost == ""]
    fewest = unit[usable.index].groupby(usable.label).nunique().min()
    return fewest >= SMALLEST_DRAWN_CLASS and not _lack(usable, folds)


def _leaders(
    photos: pd.DataFrame, unit: pd.Series, order: pd.Series, is_placed: pd.Series
) -> np.ndarray:
    """For each photo, the row whose rank it takes: of those in its unit, one that has a rank
    already, or else the first by the hash. Only a group moves a placed photo."""
    queue = pd.DataFrame({"is_new": ~is_placed, "order": order}).sort_values(["is_new", "order"])
    place = pd.Series(np.arange(len(queue)), queue.index).reindex(photos.index)
    stays = is_placed & (photos.get("group", "") == "")
    return np.where(stays, photos.index, queue.index[place.groupby(unit).transform("min")])


def without_leaks(photos: pd.DataFrame) -> pd.DataFrame:
    """Copies of a photo, or a group, may lie across splits that are given or kept. Only those in
    the earliest split or fold stay, so that no model is scored on what it has seen."""
    photos = photos.copy()
    usable = photos[photos.lost == ""]
    place = usable.fold + usable.split.map({name: n for n, name in enumerate(SPLITS)})
    for together, reason in ((units, OF_A_GROUP), (copies, A_COPY)):
        is_later = place > place.groupby(together(usable)).transform("min")
        photos.loc[usable.index[is_later], "lost"] = reason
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
    listed = photos[["id", "label", "split"]].assign(lost="")
    again = assign(listed, 2, seed, may_grow=False, by_units=False)
    return again["rank"].equals(photos["rank"])


def partitions(photos: pd.DataFrame, folds: int | None) -> Iterator[Masks]:
    """For each fold, masks of its training, validation and test photos."""
    if not folds:
        train, val, test = ((photos.split == split).to_numpy() for split in SPLITS)
        yield train, val, test
    for fold in range(folds or 0):
        test = (photos.fold == fold).to_numpy()
        val = ~test & ((photos["rank"] // folds + fold) % 5 == 0).to_numpy()
        if not all(photos.label[mask].nunique() == 2 for mask in (~test & ~val, val)):
            val = ~test & _every_fifth_of_each_class(photos, ~test)
        yield ~test & ~val, val, test


def _every_fifth_of_each_class(photos: pd.DataFrame, among: np.ndarray) -> np.ndarray:
    """Of the ranks, so that a unit stays whole. With few of them, some remainders never occur."""
    by_class = photos["rank"][among].groupby(photos.label)
    chosen = [rank for _, ranks in by_class for rank in np.unique(ranks)[::5]]
    return photos["rank"].isin(chosen).to_numpy()


def is_all_test(photos: pd.DataFrame, folds: int | None) -> bool:
    """Such a dataset serves the rows that need no training."""
    return not folds and bool((photos.split == "test").all())


def require_both_classes(
    dataset: str, photos: pd.DataFrame, folds: int | None, advice: str = ""
) -> None:
    if lack := _lack(photos[photos.lost == ""], folds):
        lost = photos[photos.lost != ""]
        left_out = f"Left out: {reasons(lost)}." if len(lost) else ""
        raise PrivlensError(" ".join(filter(None, [f"{dataset}: {lack}.", left_out, advice])))


def _lack(photos: pd.DataFrame, folds: int | None) -> str:
    """All folds' test photos are scored together, so a single fold may lack a class there."""
    needed: dict[str, np.ndarray] = {}
    if not is_all_test(photos, folds):
        for fold, (train, val, _) in enumerate(partitions(photos, folds)):
            of_fold = f" of fold {fold + 1}" if folds else ""
            needed[f"the 'train' split{of_fold}"] = train
            needed[f"the 'val' split{of_fold}"] = val
    needed["the 'test' split"] = (photos.split == "test").to_numpy()
    for where, mask in needed.items():
        for label, name in enumerate(("public", "private")):
            if not (photos.label[mask] == label).any():
                own = photos[photos.label == label]
                count = own["rank"].nunique()
                groups = f", in {count} groups or sets of copies" if count < len(own) else ""
                return f"{where} has no usable {name} photo. The dataset has {len(own)}{groups}"
    return ""
