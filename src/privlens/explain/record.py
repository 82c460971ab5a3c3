"""Runs the explainers on groups of photos, and collects their results as two tables."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from privlens.core.storage import About
from privlens.explain import checks
from privlens.explain.counterfactuals import (
    MOST_PEOPLE_ADDED,
    box_counterfactuals,
    counterfactuals,
    describe,
)
from privlens.explain.explainers import load_explainers
from privlens.explain.groups import Group, groups, probabilities
from privlens.explain.integrated_gradients import integrate, integrated_gradients
from privlens.explain.scores import score_table, shapley_matrix
from privlens.explain.shapley import shapley
from privlens.features.feature_set import FeatureSet
from privlens.features.matrix import FEATURES
from privlens.models.base import Classifier
from privlens.scoring.metrics import is_private
from privlens.settings.sections import ExplainSettings

IG = "integrated_gradients"


class Record:
    """Collects a model's scores and its facts about each photo."""

    def __init__(self, data: FeatureSet, settings: ExplainSettings) -> None:
        self.empty: list[float] = []
        self._data, self._settings = data, settings
        self._explainers = load_explainers(settings.explainers)
        self._inapplicable: set[str] = set()
        self._scores: dict[tuple[str, str], dict[int, tuple[Any, Any]]] = defaultdict(dict)
        self._facts: dict[str, dict[int, Any]] = defaultdict(dict)
        self._curves: dict[str, list[Tensor]] = defaultdict(list)
        self._boxes: list[pd.DataFrame] = []

    def integrate(self, model: Classifier, parts: list[Group]) -> None:
        results = integrated_gradients(model, parts, self._settings)
        for group, result in zip(parts, results, strict=True):
            for position, feature in enumerate(FEATURES):
                self._keep(IG, group, result.scores[..., position], feature)
            self._note(group, gap=result.gap.tolist(), steps=result.steps.tolist())

    def enumerate(self, model: Classifier, group: Group) -> None:
        self._shapley(model, group)
        probability = probabilities(model, group.values, group.present)
        verdicts = is_private(probability, model.private_above).tolist()
        if model.vocabulary.objects or model.vocabulary.tags:
            vocabulary, are_tags = model.vocabulary, self._data.has_only_tags
            is_a_tag = are_tags or vocabulary.person in vocabulary.tags
            most_added = 1 if is_a_tag else MOST_PEOPLE_ADDED
            if not vocabulary.has_person:
                most_added = 0
            changes = counterfactuals(model, group, most_added)
            in_words = partial(describe, most_added=most_added, are_tags=are_tags)
            self._note(group, counterfactual=list(map(in_words, changes, verdicts)))

    def score_boxes(self, model: Classifier, x: Tensor, photos: np.ndarray) -> None:
        """A category's score is the sum of its boxes'."""
        limit, x = self._settings.exact_up_to, x[photos]
        table = score_table(model, x, shapley_matrix(model, x, torch.arange(len(x)), limit))
        self._boxes.append(table := table.assign(photo=photos[table.photo]))
        sums = table.groupby(["photo", "category"], as_index=False).score.sum()
        numbers = pd.Index(model.vocabulary.names).get_indexer(sums.category)
        for photo, rows in sums.groupby("photo").indices.items():
            self._scores["shapley", "object"][photo] = numbers[rows], sums.score.to_numpy()[rows]
        for group in groups(x, torch.arange(len(x))):
            verdicts = is_private(model.predict(x[group.photos]), model.private_above).tolist()
            changes = box_counterfactuals(model, group)
            said = map(partial(describe, most_added=0), changes, verdicts)
            self._facts["counterfactual"].update(
                zip(photos[group.photos.numpy()].tolist(), said, strict=True)
            )
        is_exact = (x.any(2).sum(1) <= limit).tolist()
        self._facts["shapley_is_exact"].update(zip(photos.tolist(), is_exact, strict=True))

    def box_scores(self) -> pd.DataFrame | None:
        """A row per box, with its edges as shares of the photo."""
        if not self._boxes:
            return None
        table = pd.concat(self._boxes).sort_values("photo", kind="stable")
        table.insert(0, "id", self._data.photos.id.to_numpy()[table.pop("photo")])
        return table

    def check(self, model: Classifier, untrained: Classifier, group: Group) -> None:
        self._note(group, checked=[True] * len(group.photos))
        if int(group.photos[0]) not in self._scores["shapley", "object"]:
            self._shapley(model, group)
        orders = {"shapley": self._kept("shapley", group)}
        if model.has_gradients:
            orders[IG] = sum(
                (self._kept(IG, group, feature) for feature in FEATURES), torch.zeros(())
            )
            self._keep(
                "randomised_weights",
                group,
                integrate(untrained, [group], self._settings.steps)[0].sum(2),
            )
        others = {name: explain(model, group) for name, explain in self._explainers.items()}
        for name, scores in {**others, "random": torch.randn(group.present.shape)}.items():
            if scores is None:
                self._inapplicable.add(name)
            else:
                orders[name] = self._keep(name, group, scores)
        for name, scores in orders.items():
            self._curves[name].append(torch.stack(checks.curves(model, group, scores), dim=1))

    def attributions(self) -> pd.DataFrame:
        ids, names = self._data.photos.id.to_numpy(), self._data.vocabulary.names
        rows = [
            (ids[photo], names[category], explainer, feature, score)
            for (explainer, feature), by_photo in self._scores.items()
            if explainer not in self._inapplicable
            for photo in sorted(by_photo)
            for category, score in zip(*by_photo[photo], strict=True)
        ]
        scores = pd.DataFrame(rows, columns=["id", "category", "explainer", "feature", "score"])
        return scores.astype({"score": "float32"})

    def facts(self) -> tuple[pd.DataFrame, About]:
        """A row per photo, and what holds for the model as a whole."""
        types = {"gap": "float32", "steps": "Int32", "shapley_is_exact": "boolean"}
        types |= {"counterfactual": "str", "checked": "boolean"}
        facts = {name: pd.Series(self._facts[name], dtype=dtype) for name, dtype in types.items()}
        photos = self._data.photos[["id"]].assign(**facts).fillna({"checked": False})
        curves = {
            name: torch.cat(parts).mean(0).tolist()
            for name, parts in self._curves.items()
            if name not in self._inapplicable
        }
        limits = {"max_gap": self._settings.max_gap, "exact_up_to": self._settings.exact_up_to}
        return photos, {**limits, "empty": self.empty, "curves": curves}

    def _shapley(self, model: Classifier, group: Group) -> None:
        limit = self._settings.exact_up_to
        self._keep("shapley", group, shapley(model, group, limit))
        self._note(group, shapley_is_exact=[group.k <= limit] * len(group.photos))

    def _keep(
        self, explainer: str, group: Group, scores: Tensor, feature: str = "object"
    ) -> Tensor:
        pairs = zip(group.present.tolist(), scores.tolist(), strict=True)
        self._scores[explainer, feature].update(zip(group.photos.tolist(), pairs, strict=True))
        return scores

    def _kept(self, explainer: str, group: Group, feature: str = "object") -> Tensor:
        return torch.tensor([self._scores[explainer, feature][p][1] for p in group.photos.tolist()])

    def _note(self, group: Group, **facts: list[Any]) -> None:
        for name, values in facts.items():
            self._facts[name].update(zip(group.photos.tolist(), values, strict=True))
