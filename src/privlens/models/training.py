"""One row with one seed: on each fold, each value of `vary` is fitted and the best is kept.

Test labels reach no choice. They are read only to score the values, for the plot.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from privlens.core import plugins
from privlens.features.feature_set import FeatureSet
from privlens.features.groups import NoGroups, groups_of
from privlens.features.splits import is_all_test, partitions
from privlens.models.adapted import dropped, unwrapped
from privlens.models.base import Classifier
from privlens.models.fast import model_code
from privlens.models.seen_photos import NO_FOLD, SeenPhotos
from privlens.models.store import Trained
from privlens.models.trainer import Fit, Trainer
from privlens.settings.models import ModelSettings

TRIED = ["fold", "variant", "chosen", "val", "test", "val_right", "test_right"]
MIN_PHOTOS_OF_A_GROUP = 5  # in training. Fewer would be learnt by heart


@dataclass(frozen=True)
class Training:
    trained: Trained
    fits: list[Fit]  # the one chosen for each fold
    # A row per fold and value of `vary`. Its scores on validation and on the test are the worst
    # group's for a row with `balance`, and otherwise balanced accuracy. Each comes with whether
    # each photo's verdict there was right, or NaN.
    tried: pd.DataFrame

    def validation(self) -> dict[str, float]:
        """The mean over the folds."""
        return pd.DataFrame(fit.validation for fit in self.fits).mean().to_dict()

    def validated(self) -> pd.Series:
        """By row: the share of its verdicts in validation that were right."""
        return pd.concat(fit.validated for fit in self.fits).groupby(level=0).mean()

    def losses(self) -> pd.DataFrame:
        rows = [
            (fold, epoch, *losses)
            for fold, fit in enumerate(self.fits)
            for epoch, losses in enumerate(getattr(unwrapped(fit.model), "losses", ()), start=1)
        ]
        return pd.DataFrame(rows, columns=["fold", "epoch", "train", "val"])


@dataclass(frozen=True)
class Transfer:
    """The weights of a row of `kind: trained`, and what they have seen of this dataset."""

    source: Trained
    is_seen: np.ndarray  # (photos,): by any of its folds
    # Whether this dataset has the source's folds, so that each judges the photos it held out.
    follows_folds: bool
    may_be_scored: np.ndarray  # (photos,)

    @classmethod
    def to(cls, data: FeatureSet, source: Trained, is_related: bool = False) -> "Transfer":
        """`is_related` says that the two datasets are, by `like`."""
        is_seen = is_held_out = np.zeros(len(data.photos), bool)
        if source.seen:
            is_seen, held_out_by = source.seen.find(data.photos, is_related)
            is_held_out = held_out_by == data.photos.fold.to_numpy()
        has_as_many_folds = data.about["folds"] == len(source.folds)
        follows_folds = bool(has_as_many_folds and is_held_out.sum() > is_seen.sum() / 2)
        return cls(source, is_seen, follows_folds, ~is_seen | (is_held_out & follows_folds))

    def weights_for(self, fold: int) -> Trained:
        return self.source.only_fold(fold if self.follows_folds else None)


def learns(settings: ModelSettings) -> bool:
    """Whether a row needs training photos."""
    fits = plugins.load(model_code(settings.kind)).fit is not Classifier.fit
    return bool(fits or settings.kind == "personal" or settings.sets_threshold or settings.vary)


def left_out(settings: ModelSettings, data: FeatureSet, transfer: Transfer | None) -> np.ndarray:
    """(photos,): why this row is neither fitted nor scored on each, or ""."""
    reasons = data.left_out(settings.inputs)
    if transfer:
        reasons[~transfer.may_be_scored] = "its weights were trained on it"
    return reasons


def reason_to_skip(
    settings: ModelSettings, data: FeatureSet, transfer: Transfer | None = None
) -> str:
    """What only the data can show. The default rows must not fail on any dataset."""
    if settings.kind == "personal" and data.judgements is None:
        return "the dataset has no annotators"
    if settings.inputs == "boxes" and data.boxes.left.isna().all():
        return "the dataset has no boxes"
    shown = data.vocabulary.seen_by(settings.inputs)
    if settings.drop == ["person"] and not shown.has_person:
        return "no category means a person"
    if settings.drop and not dropped(settings.drop, shown):
        return f"it is given nothing that `drop` names ({', '.join(settings.drop)})"
    if settings.drop and len(dropped(settings.drop, shown)) == len(shown.names):
        return f"`drop` ({', '.join(settings.drop)}) leaves it nothing"
    if is_all_test(data.photos, data.about["folds"]) and learns(settings):
        return "the dataset has no training photos"
    reasons = left_out(settings, data, transfer)
    needs_training = not transfer and learns(settings)
    if any(reasons) and not _has_both_classes(data, reasons == "", needs_training):
        count, reason = (reasons != "").sum(), max(reasons)
        return f"too few photos are left, with {count:,} left out ({reason})"
    return _lack_of_groups(data, settings.balance, reasons == "") if settings.balance else ""


def _lack_of_groups(data: FeatureSet, balance: str, usable: np.ndarray) -> str:
    try:
        groups = groups_of(data, balance)
    except NoGroups as error:
        return str(error)
    for train, val, _ in partitions(data.photos, data.about["folds"]):
        parts = ("training", train, MIN_PHOTOS_OF_A_GROUP), ("validation", val, 1)
        for part, mask, least in parts:
            sizes = np.bincount(groups.numbers[mask & usable], minlength=len(groups.names))
            if sizes.min() < least:
                return (
                    f"`balance` needs at least {least} of each group in {part}, but there are "
                    f"{sizes.min()} {groups.names[sizes.argmin()]}"
                )
    return ""


def _has_both_classes(data: FeatureSet, usable: np.ndarray, needs_training: bool) -> bool:
    masks = [(data.photos.split == "test").to_numpy()]
    if needs_training:
        for train, val, _ in partitions(data.photos, data.about["folds"]):
            masks += [train, val]
    return all(data.photos.label[mask & usable].nunique() == 2 for mask in masks)


def train(
    data: FeatureSet,
    settings: ModelSettings,
    seed: int = 0,
    fast: bool = True,
    transfer: Transfer | None = None,
) -> Training:
    x = torch.from_numpy(data.matrix(settings.inputs))
    fits, chosen, tried = [], [], []
    criterion = "worst_group" if settings.balance else "balanced_accuracy"
    usable = left_out(settings, data, transfer) == ""
    is_new = usable & ~transfer.is_seen if transfer else usable
    for fold, masks in enumerate(partitions(data.photos, data.about["folds"])):
        weights = transfer.weights_for(fold) if transfer else None
        trainer = Trainer(data, x, fast, weights, settings.balance)
        fitted_on, val = (np.flatnonzero(mask & is_new) for mask in masks[:2])
        test = np.flatnonzero(masks[2] & usable)
        variants = settings.variants()
        with plugins.blamed_on(model_code(settings.kind)):
            own_seed = seed + fold * 1_000_003
            own = [
                trainer.fit(settings.varied(each), fitted_on, val, own_seed) for each in variants
            ]
            scores = [fit.validation[criterion] for fit in own]
            best = max(range(len(own)), key=scores.__getitem__)  # the first on ties
            for number, fit in enumerate(own if settings.vary else ()):
                on_test = trainer.score(fit.model, test)[criterion]
                right = (fit.validated, trainer.right(fit.model, test))
                by_photo = (each.reindex(data.photos.index).to_numpy(np.float32) for each in right)
                tried.append((fold, number, number == best, scores[number], on_test, *by_photo))
        fits.append(own[best])
        chosen.append(variants[best])
    source = transfer.source if transfer else None
    trained = Trained(
        [fit.model for fit in fits],
        data.about,
        settings,
        chosen,
        source,
        _seen(data, source),
        follows_folds=bool(transfer and transfer.follows_folds),
    )
    return Training(trained, fits, pd.DataFrame(tried, columns=TRIED))


def _seen(data: FeatureSet, source: Trained | None) -> SeenPhotos | None:
    if source is None:
        return SeenPhotos.of(data.photos, is_cross_validated=bool(data.about["folds"]))
    # It learns nothing here, and its folds are no longer those that held the photos out.
    return source.seen and replace(
        source.seen, held_out_by=np.full_like(source.seen.held_out_by, NO_FOLD)
    )


def own_predictions(trained: Trained, data: FeatureSet) -> np.ndarray:
    """Each photo's private probability. Under cross-validation it comes from the fold that held
    the photo out."""
    settings = trained.folds[0].settings
    x = torch.from_numpy(data.matrix(settings.inputs))
    probability = torch.empty(len(x))
    for fold, model in enumerate(trained.folds):
        own = torch.tensor((data.photos.fold == fold).to_numpy())
        with plugins.blamed_on(model_code(settings.kind)):
            probability[own] = model.predict(x[own])
    return probability.numpy()
