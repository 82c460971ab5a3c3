"""Fits one model to one fold's photos, and scores it on validation."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from privlens.core.errors import PrivlensError
from privlens.features.feature_set import FeatureSet
from privlens.features.groups import PEOPLE, groups_of
from privlens.models.adapted import Adapted, seen_by, unwrapped
from privlens.models.base import Classifier
from privlens.models.examples import Examples
from privlens.models.network import Network
from privlens.models.personal_scores import judgements_of
from privlens.models.store import Trained, build
from privlens.models.zero_shot import ZeroShot
from privlens.scoring.metrics import is_private, roc_auc, scores, worst_recall
from privlens.settings.models import ModelSettings
from privlens.settings.vision import ConceptSettings

VALIDATION_SCORES = ("balanced_accuracy", "f1_private", "roc_auc", "worst_group")
log = logging.getLogger(__name__)


class Fit(NamedTuple):
    model: Classifier
    validation: dict[str, float]
    photos: np.ndarray  # the rows that it has learnt from
    validated: pd.Series  # by row: whether the verdict behind `validation` was right


class Trainer:
    def __init__(
        self,
        data: FeatureSet,
        x: torch.Tensor,
        fast: bool,
        source: Trained | None,
        balance: str | None,
    ) -> None:
        self._data, self._fast, self._source = data, fast, source
        self._x = x
        self._labels = data.photos.label.to_numpy()
        self._balance = balance
        has_groups = balance or data.vocabulary.has_person
        self._groups = groups_of(data, balance or PEOPLE).numbers if has_groups else None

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
        if settings.sets_threshold:
            self._set_threshold(model, val)
        validation = self.score(model, val)
        validated = self.right(model, val)
        # A threshold is right only for the model that it was set on.
        if is_network or settings.sets_threshold:
            return Fit(model, validation, train, validated)
        model, val = self._new(settings, seed), self._share(val, settings.train_share, seed)
        self._learn(model, train, val)
        return Fit(model, validation, np.union1d(train, val), validated)

    def right(self, model: Classifier, rows: np.ndarray) -> pd.Series:
        """By row: 1 where its verdict is the label."""
        verdicts = is_private(model.predict(self._x[rows]).numpy(), model.private_above)
        return pd.Series(verdicts == self._labels[rows], rows, dtype=float)

    def score(self, model: Classifier, rows: np.ndarray) -> dict[str, float]:
        labels = self._labels[rows]
        if len(set(labels)) < 2:  # weights from elsewhere have seen the others
            return dict.fromkeys(VALIDATION_SCORES, np.nan)
        probability = model.predict(self._x[rows]).numpy()
        verdicts = is_private(probability, model.private_above)
        found = scores(labels, verdicts) | {"worst_group": np.nan}
        if self._groups is not None:
            found["worst_group"] = worst_recall(self._groups[rows], labels, verdicts)
        found["roc_auc"] = roc_auc(labels, probability)
        return {name: found[name] for name in VALIDATION_SCORES}

    def _set_threshold(self, model: Classifier, val: np.ndarray) -> None:
        assert isinstance(model, Adapted)
        if model.settings.recall:
            if not self._labels[val].any():
                raise PrivlensError("recall: no private photo is left for validation")
            model.reach_recall(self._examples(val), model.settings.recall)
        else:
            if self._labels[val].all():
                raise PrivlensError("false_alarms: no public photo is left for validation")
            model.limit_false_alarms(self._examples(val), model.settings.false_alarms)

    def _new(self, settings: ModelSettings, seed: int) -> Classifier:
        torch.manual_seed(seed)
        return build(settings, self._data.vocabulary, self._fast, self._source)

    def _learn(self, model: Classifier, train: np.ndarray, val: np.ndarray) -> None:
        if isinstance(model, Adapted):
            model.standardise(self._x[train])
        inner: Any = unwrapped(model)
        if model.settings.kind == "personal":
            x, photos = seen_by(model, self._x), np.union1d(train, val)
            facts = inner.fit_judgements(judgements_of(self._data, x, photos, self._balance))
        elif isinstance(inner, ZeroShot):
            facts = inner.embed_prompts(ConceptSettings(**self._data.about["concepts"]["settings"]))
        else:
            parts = [self._examples(rows) for rows in (train, val)]
            parts = [replace(part, x=seen_by(model, part.x)) for part in parts]
            if not _takes_weights(inner):
                parts = [part.evened_out() for part in parts]
            facts = inner.fit(*parts)
        model.eval()
        log.info("fitted on %d photos: %s", len(train), facts)

    def _examples(self, rows: np.ndarray) -> Examples:
        examples = Examples(self._x[rows], torch.tensor(self._labels[rows]))
        if self._balance and self._groups is not None:
            return replace(examples, groups=torch.tensor(self._groups[rows]))
        return examples

    def _share(self, rows: np.ndarray, share: float, seed: int, at_least: int = 2) -> np.ndarray:
        """That share of each class. With one seed, a smaller share is part of a larger one."""
        shuffled = np.random.default_rng(seed).permutation(rows)
        classes = (shuffled[self._labels[shuffled] == label] for label in (0, 1))
        parts = [own[: max(at_least, round(share * len(own)))] for own in classes]
        return np.sort(np.concatenate(parts))


def _takes_weights(model: Classifier) -> bool:
    """A user's own way of fitting may know nothing of them."""
    steps = [model.fit, getattr(model, "train_epoch", model.fit)]
    return all(step.__module__.startswith("privlens.") for step in steps)
