"""Everything that the earlier stages wrote, aligned with the list of photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.storage import About, read_about, read_table
from privlens.features.feature_set import FeatureSet
from privlens.scoring.metrics import is_private
from privlens.settings.models import ModelSettings
from privlens.settings.sections import ReportSettings

IG = "integrated_gradients"
# Parquet alone would turn a column with gaps into plain objects or floats.
FACT_TYPES = {"steps": "Int32", "shapley_is_exact": "boolean", "counterfactual": "str"}
RULE_KINDS = ("all_private", "all_public", "strategy_1", "strategy_2", "strategy_3")


@dataclass(frozen=True)
class Run:
    model: str
    seed: int | None
    probability: np.ndarray
    explained: pd.DataFrame
    about: About
    _attributions: Path

    @classmethod
    def read(cls, predictions: Path, explained: Path, attributions: Path) -> "Run":
        about, probability = read_about(explained), read_table(predictions).probability.to_numpy()
        facts = read_table(explained).astype(FACT_TYPES)
        return cls(about["model"], about["seed"], probability, facts, about, attributions)

    @property
    def predicted(self) -> np.ndarray:
        return is_private(self.probability)

    def attributions(self) -> pd.DataFrame:
        """Read on demand: all runs' together can be millions of rows."""
        return read_table(self._attributions)

    def scores(self, explainer: str) -> pd.DataFrame:
        return self.attributions().query("explainer == @explainer")

    @cached_property
    def shapley(self) -> pd.DataFrame:
        return self.scores("shapley")[["id", "category", "score"]]


@dataclass(frozen=True)
class Results:
    dataset: str
    models: dict[str, ModelSettings]
    settings: ReportSettings
    data: FeatureSet
    runs: dict[str, list[Run]]
    boxes: pd.DataFrame
    flagged: pd.DataFrame

    @classmethod
    def read(
        cls,
        dataset: str,
        models: dict[str, ModelSettings],
        settings: ReportSettings,
        features: Path,
        run_files: dict[str, list[list[Path]]],
    ) -> "Results":
        runs = {row: [Run.read(*files) for files in own] for row, own in run_files.items()}
        boxes, flagged = (read_table(features.with_stem(name)) for name in ("boxes", "flagged"))
        return cls(dataset, models, settings, FeatureSet.read(features), runs, boxes, flagged)

    def all_runs(self) -> Iterator[Run]:
        return (run for runs in self.runs.values() for run in runs)

    def kind(self, model: str) -> str:
        return self.models[model].kind

    @cached_property
    def labels(self) -> np.ndarray:
        return self.data.photos.label.to_numpy()

    @cached_property
    def test(self) -> np.ndarray:
        return (self.data.photos.split == "test").to_numpy()

    @cached_property
    def people(self) -> np.ndarray | None:
        """The count per photo, or None where no category means a person."""
        person, features = self.data.vocabulary.person, self.data.features
        if person not in self.data.vocabulary.objects:
            return None
        counts = features[features.category == person].set_index("id")["count"]
        return counts.reindex(self.data.photos.id, fill_value=0).to_numpy()

    @property
    def strategies(self) -> dict[str, np.ndarray]:
        if self.people is None:
            return {}
        return {"strategy_1": self.people >= 1, "strategy_2": np.isin(self.people, (1, 2))}

    @property
    def illustrated(self) -> tuple[np.ndarray, str]:
        """The photos that Figures 2 and 3 draw on, and what to call them."""
        if self.data.about["folds"]:
            return self.test, "held-out"
        return (self.data.photos.split == "train").to_numpy(), "training"

    @cached_property
    def illustrated_runs(self) -> list[Run]:
        """GA-MLP and MLP, or else the first models with gradients, each with its first seed."""
        names = sorted(self.runs, key=lambda name: (name != "ga_mlp", name != "mlp"))
        firsts = (self.runs[name][0] for name in names)
        return [run for run in firsts if run.explained.gap.notna().any()][:2]

    @property
    def scored_on(self) -> str:
        photos, private = self.test.sum(), self.labels[self.test].sum()
        if folds := self.data.about["folds"]:
            return f"{photos:,} photos ({private:,} private) by {folds}-fold cross-validation"
        return f"{photos:,} test photos ({private:,} private)"
