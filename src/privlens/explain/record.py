"""Runs the explainers on groups of photos, and collects their results as two tables."""

import logging
from collections import defaultdict
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from privlens.explain import checks
from privlens.explain.counterfactuals import counterfactuals, describe
from privlens.explain.groups import Group, probabilities
from privlens.explain.integrated_gradients import integrate, integrated_gradients
from privlens.explain.shapley import shapley
from privlens.feature_set import FeatureSet
from privlens.features import FEATURES
from privlens.metrics import is_private
from privlens.models.base import Classifier
from privlens.pipeline.job import Job
from privlens.registry import EXPLAINERS
from privlens.settings.sections import ExplainSettings
from privlens.storage import write_table

IG = "integrated_gradients"
log = logging.getLogger(__name__)


class Record:
    """Collects a model's scores and its facts about each photo."""

    def __init__(self, data: FeatureSet, settings: ExplainSettings) -> None:
        self.empty: list[float] = []
        self._data, self._settings = data, settings
        self._scores: dict[tuple[str, str], dict[int, tuple[Any, Any]]] = defaultdict(dict)
        self._facts: dict[str, dict[int, Any]] = defaultdict(dict)
        self._curves: dict[str, list[Tensor]] = defaultdict(list)

    def integrate(self, model: Classifier, group: Group) -> None:
        result = integrated_gradients(model, group, self._settings)
        for position, feature in enumerate(FEATURES):
            self._keep(IG, group, result.scores[..., position], feature)
        self._note(group, gap=result.gap.tolist(), steps=result.steps.tolist())

    def enumerate(self, model: Classifier, group: Group) -> None:
        self._shapley(model, group)
        verdicts = is_private(probabilities(model, group.values, group.present)).tolist()
        self._note(
            group, counterfactual=list(map(describe, counterfactuals(model, group), verdicts))
        )

    def check(self, model: Classifier, stranger: Classifier, group: Group) -> None:
        self._note(group, checked=[True] * len(group.photos))
        if int(group.photos[0]) not in self._scores["shapley", "object"]:
            self._shapley(model, group)
        orders = {"shapley": self._kept("shapley", group)}
        if model.has_gradients:
            orders[IG] = sum(
                (self._kept(IG, group, feature) for feature in FEATURES), torch.zeros(())
            )
            self._keep(
                "randomised_weights", group, integrate(stranger, group, self._settings.steps).sum(2)
            )
        others = {name: EXPLAINERS[name].load()(model, group) for name in self._settings.explainers}
        for name, scores in {**others, "random": torch.randn(group.present.shape)}.items():
            if scores is not None:
                orders[name] = self._keep(name, group, scores)
        for name, scores in orders.items():
            self._curves[name].append(torch.stack(checks.curves(model, group, scores), dim=1))

    def write(self, job: Job) -> None:
        ids, names = self._data.photos.id.to_numpy(), self._data.vocabulary.names
        rows = [
            (ids[photo], names[category], explainer, feature, score)
            for (explainer, feature), by_photo in self._scores.items()
            for photo in sorted(by_photo)
            for category, score in zip(*by_photo[photo], strict=True)
        ]
        scores = pd.DataFrame(rows, columns=["id", "category", "explainer", "feature", "score"])
        run = {"model": job.model, "seed": job.seed}
        write_table(job.folder / "attributions.parquet", scores.astype({"score": "float32"}), **run)

        types = {"gap": "float32", "steps": "Int32", "shapley_is_exact": "boolean"}
        types |= {"counterfactual": "str", "checked": "boolean"}
        facts = {name: pd.Series(self._facts[name], dtype=dtype) for name, dtype in types.items()}
        photos = self._data.photos[["id"]].assign(**facts).fillna({"checked": False})
        curves = {name: torch.cat(parts).mean(0).tolist() for name, parts in self._curves.items()}
        limits = {"max_gap": self._settings.max_gap, "exact_up_to": self._settings.exact_up_to}
        write_table(
            job.folder / "explained.parquet",
            photos,
            **run,
            **limits,
            empty=self.empty,
            curves=curves,
        )
        if wide := (photos.gap > self._settings.max_gap).sum():
            log.warning(
                "%s %s: %d photos keep a gap above %g",
                job.model,
                job.run,
                wide,
                self._settings.max_gap,
            )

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
