"""Everything that the earlier stages wrote, aligned with the list of photos."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.storage import About, read_about, read_if_present, read_table
from privlens.features.feature_set import FeatureSet
from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.report.words import title_of
from privlens.scoring.uncertainty import Chance
from privlens.settings.models import ModelSettings
from privlens.settings.sections import ReportSettings

IG = "integrated_gradients"
# Parquet alone would turn a column with gaps into plain objects or floats.
FACT_TYPES = {"steps": "Int32", "shapley_is_exact": "boolean", "counterfactual": "str"}


@dataclass(frozen=True)
class Run:
    model: str
    seed: int | None
    probability: np.ndarray
    predicted: np.ndarray
    left_out: np.ndarray  # why each photo is not scored, or ""
    validated: np.ndarray  # whether its verdict in validation was right; NaN if it had none
    explained: pd.DataFrame
    about: About
    training: About
    _predictions: Path
    _attributions: Path

    @classmethod
    def read(cls, predictions: Path, explained: Path, attributions: Path) -> "Run":
        about, table = read_about(explained), read_table(predictions)
        facts = read_table(explained).astype(FACT_TYPES)
        return cls(
            about["model"],
            about["seed"],
            table.probability.to_numpy(),
            table.prediction.to_numpy(bool),
            table.left_out.to_numpy(object),
            table.validated.to_numpy(float),
            facts,
            about,
            read_about(predictions),
            predictions,
            attributions,
        )

    def attributions(self) -> pd.DataFrame:
        """Read on demand: all runs' together can be millions of rows."""
        return read_table(self._attributions)

    def detail(self, name: str) -> pd.DataFrame | None:
        """`losses`, `tried` or `judged`, for the rows that have it."""
        return read_if_present(self._predictions.with_stem(name))

    def box_scores(self) -> pd.DataFrame | None:
        """For a row that is given boxes."""
        return read_if_present(self._attributions.with_stem("box_scores"))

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
    obscured: pd.DataFrame
    skipped: dict[str, str]  # rows, with the reason
    headline: str | None  # the row of which the report says what decides
    removals: Path | str = ""  # of objects from the pixels; or why there are none

    @classmethod
    def read(
        cls,
        dataset: str,
        models: dict[str, ModelSettings],
        settings: ReportSettings,
        data: FeatureSet,
        obscured: pd.DataFrame,
        run_files: dict[str, list[tuple[Path, Path, Path]]],
        skipped: dict[str, str],
        headline: str | None,
        removals: Path | str = "",
    ) -> "Results":
        runs, skipped = {}, dict(skipped)
        for row, own in run_files.items():
            if reason := read_about(own[0][0]).get("skipped"):
                skipped[row] = reason
            else:
                runs[row] = [Run.read(*files) for files in own]
        if not runs:
            raise PrivlensError(f"{dataset}: no model could run, as {min(skipped.values())}")
        boxes = read_table(data.folder / "boxes.parquet")
        flagged = read_table(data.folder / "flagged.parquet")
        return cls(
            dataset,
            models,
            settings,
            data,
            runs,
            boxes,
            flagged,
            obscured,
            skipped,
            headline,
            removals,
        )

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

    def scored(self, *models: str) -> np.ndarray:
        """(photos,): the test photos on which all of these rows are scored."""
        usable = [self.runs[name][0].left_out == "" for name in models if name in self.runs]
        return np.all([self.test, *usable], axis=0)

    def chance(self, photos: np.ndarray, *models: str) -> Chance:
        """For these rows' verdicts on `photos`, which is a mask or a list of rows."""
        varying = [name for name in models if name in self.runs and not self.is_constant(name)]
        learns = any(self.runs[name][0].training["learns"] for name in varying)
        return Chance(self.data.units[photos], learns and bool(self.data.about["folds"]))

    def is_constant(self, model: str) -> bool:
        """Whether each of its seeds gives all test photos one verdict, as `all_public` does."""
        verdicts = (run.predicted[self.test] for run in self.runs[model])
        return all(own.min() == own.max() for own in verdicts)

    @property
    def has_seeds(self) -> bool:
        return any(len(runs) > 1 for runs in self.runs.values())

    @cached_property
    def comparable(self) -> list[str]:
        """The rows that are scored on every test photo. Only they can be the highest."""
        return [name for name in self.runs if not self.left_out(name)]

    def left_out(self, model: str) -> dict[str, int]:
        """How many test photos this row is not scored on, by the reason."""
        reasons = self.runs[model][0].left_out[self.test]
        return dict(Counter(reasons[reasons != ""]))

    def right(self, model: str) -> np.ndarray:
        """(seeds, photos): whether each verdict is the label."""
        return np.array([run.predicted == self.labels for run in self.runs[model]])

    @property
    def people(self) -> np.ndarray | None:
        return self.data.people

    @property
    def strategies(self) -> dict[str, np.ndarray]:
        if self.people is None:
            return {}
        return {"strategy_1": self.people >= 1, "strategy_2": np.isin(self.people, (1, 2))}

    @property
    def illustrated(self) -> tuple[np.ndarray, str]:
        """The photos that Figures 2 and 3 draw on, and what to call them."""
        if len(self.data.vocabulary.own) > MANY_CATEGORIES:  # only a sample is explained
            return next(self.all_runs()).explained.checked.to_numpy(bool), "test"
        if self.data.about["folds"]:
            return self.test, "held-out"
        if self.test.all():
            return self.test, "test"
        return (self.data.photos.split == "train").to_numpy(), "training"

    @cached_property
    def illustrated_runs(self) -> list[Run]:
        """Those of the settings, or GA-MLP and MLP, or else the first models with gradients.
        Each with its first seed."""
        chosen = [name for name in self.settings.figure_models if name in self.runs]
        names = chosen or sorted(self.runs, key=lambda name: (name != "ga_mlp", name != "mlp"))
        usable = [name for name in names if self.runs[name][0].explained.gap.notna().any()]
        if chosen and usable != chosen:
            raise PrivlensError(
                f"report.figure_models: {min({*chosen} - {*usable})} has no gradients"
            )
        return [self.runs[name][0] for name in usable[: len(chosen) or 2]]

    @cached_property
    def baseline(self) -> np.ndarray | None:
        """The verdicts (seeds, photos) that every row is compared with, if there are any."""
        name = self.settings.baseline
        if name in self.runs:
            return np.array([run.predicted for run in self.runs[name]])
        return self.strategies[name][None] if name in self.strategies else None

    @property
    def footer(self) -> str:
        """A figure may travel without its caption, so one of made-up data says so itself."""
        note = self.data.about["note"]
        return note if note.startswith("Made-up") else ""

    def title(self, model: str) -> str:
        """A row's name for readers."""
        kind = self.kind(model) if model in self.models else model
        return self.settings.names.get(model) or title_of(model, kind)

    @property
    def baseline_in_words(self) -> str:
        name = self.settings.baseline
        return "the rule “one or two people”" if name == "strategy_2" else self.title(name)

    @property
    def opened(self) -> str:
        """The row that the page tells most of: the headline's, or else the first that varies."""
        named = [self.headline, *(name for name in self.runs if not self.is_constant(name))]
        return next(name for name in (*named, *self.runs) if name in self.runs)

    @property
    def scored_on(self) -> str:
        photos, private = self.test.sum(), self.labels[self.test].sum()
        if folds := self.data.about["folds"]:
            return f"{photos:,} photos ({private:,} private) by {folds}-fold cross-validation"
        return f"{photos:,} test photos ({private:,} private)"
