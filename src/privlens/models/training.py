"""One row with one seed: on each fold, each value of `vary` is fitted and the best is kept.

Test labels reach no choice. They are read only to score the values, for the plot.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.features.feature_set import FeatureSet
from privlens.features.splits import is_all_test, partitions
from privlens.models.adapted import Adapted, dropped, seen_by, unwrapped
from privlens.models.base import Classifier, Examples
from privlens.models.fast import model_code
from privlens.models.network import Network
from privlens.models.personal_scores import judgements_of
from privlens.models.seen_photos import NO_FOLD, SeenPhotos
from privlens.models.store import Trained, build
from privlens.models.zero_shot import ZeroShot
from privlens.scoring.metrics import is_private, roc_auc, scores
from privlens.settings.models import ModelSettings
from privlens.settings.vision import ConceptSettings

VALIDATION_SCORES = ("balanced_accuracy", "f1_private", "roc_auc")
log = logging.getLogger(__name__)


class Fit(NamedTuple):
    model: Classifier
    validation: dict[str, float]
    photos: np.ndarray  # the rows that it has learnt from
    validated: pd.Series  # by row: whether the verdict behind `validation` was right


@dataclass(frozen=True)
class Training:
    trained: Trained
    fits: list[Fit]  # the one chosen for each fold
    # A row per fold and variant, with its scores on validation and on the test.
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
    return bool(fits or settings.kind == "personal" or settings.recall or settings.vary)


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
    if settings.drop == ["person"] and data.vocabulary.person not in data.vocabulary.objects:
        return "no category means a person"
    if settings.drop and not dropped(settings.drop, data.vocabulary.seen_by(settings.inputs)):
        return f"it is given nothing that `drop` names ({', '.join(settings.drop)})"
    if is_all_test(data.photos, data.about["folds"]) and learns(settings):
        return "the dataset has no training photos"
    reasons = left_out(settings, data, transfer)
    needs_training = not transfer and learns(settings)
    if any(reasons) and not _has_both_classes(data, reasons == "", needs_training):
        count, reason = (reasons != "").sum(), max(reasons)
        return f"too few photos are left, with {count:,} left out ({reason})"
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
    usable = left_out(settings, data, transfer) == ""
    is_new = usable & ~transfer.is_seen if transfer else usable
    for fold, masks in enumerate(partitions(data.photos, data.about["folds"])):
        trainer = _Trainer(data, x, fast, transfer.weights_for(fold) if transfer else None)
        fitted_on, val = (np.flatnonzero(mask & is_new) for mask in masks[:2])
        test = np.flatnonzero(masks[2] & usable)
        results = []
        for variant in settings.variants():
            with plugins.blamed_on(model_code(settings.kind)):
                fit = trainer.fit(settings.varied(variant), fitted_on, val, seed + fold * 1_000_003)
                on_test = trainer.score(fit.model, test)["balanced_accuracy"]
            results.append((fit.validation["balanced_accuracy"], on_test, fit, variant))
        best = max(range(len(results)), key=lambda n: results[n][0])  # the first on ties
        tried += [(fold, n, n == best, *result[:2]) for n, result in enumerate(results)]
        fits.append(results[best][2])
        chosen.append(results[best][3])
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
    return Training(
        trained, fits, pd.DataFrame(tried, columns=["fold", "variant", "chosen", "val", "test"])
    )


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


class _Trainer:
    def __init__(
        self, data: FeatureSet, x: torch.Tensor, fast: bool, source: Trained | None
    ) -> None:
        self._data, self._fast, self._source = data, fast, source
        self._x = x
        self._labels = data.photos.label.to_numpy()

    def fit(self, settings: ModelSettings, train: np.ndarray, val: np.ndarray, seed: int) -> Fit:
        """From rows of the dataset."""
        train = self._share(train, settings.train_share, seed)
        model = self._new(settings, seed)
        is_network = isinstance(unwrapped(model), Network)
        # A network only stops by the validation photos. Others may learn from them, so their
        # validation scores come from a model that was given a part of the training photos instead.
        stand_in = self._share(train, 0.2, seed, at_least=1)
        self._learn(
            model, *((train, val) if is_network else (np.setdiff1d(train, stand_in), stand_in))
        )
        if settings.recall:
            assert isinstance(model, Adapted)
            if not self._labels[val].any():
                raise PrivlensError("recall: no private photo is left for validation")
            model.reach_recall(self._examples(val), settings.recall)
        validation = self.score(model, val)
        verdicts = is_private(model.predict(self._x[val]).numpy(), model.private_above)
        validated = pd.Series(verdicts == self._labels[val], val, dtype=float)
        if is_network or settings.recall:  # a threshold is right only for the model it was set on
            return Fit(model, validation, train, validated)
        model, val = self._new(settings, seed), self._share(val, settings.train_share, seed)
        self._learn(model, train, val)
        return Fit(model, validation, np.union1d(train, val), validated)

    def score(self, model: Classifier, rows: np.ndarray) -> dict[str, float]:
        labels = self._labels[rows]
        if len(set(labels)) < 2:  # weights from elsewhere have seen the others
            return dict.fromkeys(VALIDATION_SCORES, np.nan)
        probability = model.predict(self._x[rows]).numpy()
        found = scores(labels, is_private(probability, model.private_above))
        found["roc_auc"] = roc_auc(labels, probability)
        return {name: found[name] for name in VALIDATION_SCORES}

    def _new(self, settings: ModelSettings, seed: int) -> Classifier:
        torch.manual_seed(seed)
        return build(settings, self._data.vocabulary, self._fast, self._source)

    def _learn(self, model: Classifier, train: np.ndarray, val: np.ndarray) -> None:
        if isinstance(model, Adapted):
            model.standardise(self._x[train])
        inner: Any = unwrapped(model)
        if model.settings.kind == "personal":
            judgements = judgements_of(self._data, seen_by(model, self._x), np.union1d(train, val))
            facts = inner.fit_judgements(judgements)
        elif isinstance(inner, ZeroShot):
            facts = inner.embed_prompts(ConceptSettings(**self._data.about["concepts"]["settings"]))
        else:
            parts = map(self._examples, (train, val))
            facts = inner.fit(*(Examples(seen_by(model, x), labels) for x, labels in parts))
        model.eval()
        log.info("fitted on %d photos: %s", len(train), facts)

    def _examples(self, rows: np.ndarray) -> Examples:
        return Examples(self._x[rows], torch.tensor(self._labels[rows]))

    def _share(self, rows: np.ndarray, share: float, seed: int, at_least: int = 2) -> np.ndarray:
        """That share of each class. With one seed, a smaller share is part of a larger one."""
        shuffled = np.random.default_rng(seed).permutation(rows)
        classes = (shuffled[self._labels[shuffled] == label] for label in (0, 1))
        parts = [own[: max(at_least, round(share * len(own)))] for own in classes]
        return np.sort(np.concatenate(parts))
