"""The settings of a whole study, and what follows from them: its rows, runs and inputs."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from privlens.settings.datasets import DatasetSettings, PhotoDataset
from privlens.settings.models import (
    RULE_KINDS,
    ModelSettings,
    NetworkSettings,
    PluginModel,
    TrainedSettings,
)
from privlens.settings.sections import (
    DownloadSettings,
    ExplainSettings,
    ReportSettings,
    Section,
    Seed,
)
from privlens.settings.vision import ConceptSettings, DetectorSettings, InferenceSettings

# Names become folders, wildcards and parts of commands.
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*"
# The one run of a model that no seed changes.
FIXED_RUN = "fixed"
Compared = Annotated[list[str], Field(min_length=2, max_length=10)]


class Settings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # YAML reads the name 2024 as a number
    dataset: str
    comparison: str | None = None
    seeds: Annotated[list[Seed], Field(min_length=1)]
    datasets: dict[str, DatasetSettings]
    comparisons: dict[str, Compared] = Field(default_factory=dict)
    download: DownloadSettings = DownloadSettings()
    inference: InferenceSettings = InferenceSettings()
    detectors: dict[str, DetectorSettings] = Field(default_factory=dict)
    concepts: ConceptSettings = ConceptSettings()
    models: Annotated[dict[str, ModelSettings], Field(min_length=1)]
    fast_models: bool = True
    explain: ExplainSettings = ExplainSettings()
    report: ReportSettings = ReportSettings()

    @property
    def selected(self) -> list[str]:
        """The datasets to run. A comparison's reference comes first."""
        return self.comparisons[self.comparison] if self.comparison else [self.dataset]

    def for_dataset(self, name: str) -> "Settings":
        """With that one alone selected. The properties below are those of `dataset`."""
        return self.model_copy(update={"dataset": name, "comparison": None})

    def for_comparison(self, name: str) -> "Settings":
        return self.model_copy(update={"comparison": name})

    def origin(self, name: str) -> str:
        """The dataset at which a chain of `like` ends."""
        like = self.datasets[name].like
        return self.origin(like) if like else name

    @property
    def origin_of_splits(self) -> str | None:
        """The dataset whose splits this one takes, by `like`."""
        origin = self.origin(self.dataset)
        both = (self.source, self.datasets[origin])
        drawings = {(dataset.split_seed, getattr(dataset, "part", None)) for dataset in both}
        return origin if origin != self.dataset and len(drawings) == 1 else None

    @property
    def frozen_from(self) -> str | None:
        """The dataset whose weights a frozen one uses: the nearest by `like` that trains any."""
        name = self.dataset
        while self.datasets[name].is_frozen and (like := self.datasets[name].like):
            name = like
        return name if name != self.dataset else None

    @property
    def source(self) -> DatasetSettings:
        return self.datasets[self.dataset]

    @property
    def detector(self) -> DetectorSettings | None:
        if isinstance(self.source, PhotoDataset) and not self.source.has_ready_detections:
            return self.detectors[self.source.detector]
        return None

    @property
    def confidence(self) -> float:
        """The least confidence with which a detection counts."""
        if self.source.confidence is not None:
            return self.source.confidence
        return self.detector.confidence if self.detector else 0.0

    @property
    def uses_concepts(self) -> bool:
        wanted = self.detector is not None and getattr(self.source, "concepts", False)
        source = self.source
        return wanted and any(
            model.needs_concepts or ("concepts" in model.inputs and source.may_have_annotators)
            for model in self.models.values()
        )

    @property
    def uses_text(self) -> bool:
        return any(self.models[row].needs_text for row in self.rows) and self.uses_concepts

    @property
    def skipped(self) -> dict[str, str]:
        """The models that the selected dataset lacks the inputs for, each with the reason."""
        reasons, has_concepts = {}, self.uses_concepts
        untrained = self.for_dataset(self.frozen_from).skipped if self.frozen_from else {}
        for name, model in self.models.items():
            if name in untrained:
                reasons[name] = untrained[name]
            elif self.frozen_from and model.kind == "predictions":
                reasons[name] = f"ready predictions are those for {self.frozen_from}"
            elif model.needs_concepts and not has_concepts:
                reasons[name] = "the dataset has no concepts"
            elif (model.needs_objects or model.inputs == "boxes") and not self.source.has_objects:
                reasons[name] = "the dataset has no objects"
            elif model.kind == "personal" and not self.source.may_have_annotators:
                reasons[name] = "the dataset has no annotators"
            elif Path("data/train", self.dataset) in weights_of(model).parents:
                reasons[name] = "the weights are this dataset's own"
        return reasons

    @property
    def rows(self) -> list[str]:
        skipped = self.skipped
        return [name for name in self.models if name not in skipped]

    @property
    def headline(self) -> str | None:
        """The row of which the report says what decides. No result has a part in choosing it."""
        if self.report.headline:
            return self.report.headline
        fitted = [
            name
            for name, model in self.models.items()
            if name in self.rows and model.kind not in (*RULE_KINDS, "predictions")
            if model.inputs != "embedding"
        ]

        def unfitness(name: str) -> tuple[bool, ...]:
            model = self.models[name]
            is_changed = bool(model.drop or model.features or model.balance)
            is_special = is_changed or model.kind in ("personal", "trained")
            return is_special, name != "mlp", name != "ga_mlp"

        return min(fitted, key=unfitness, default=None)

    @property
    def explains_on_pixels(self) -> bool:
        is_wanted = self.explain.on_pixels and not (self.source.is_frozen or self.source.alter)
        return bool(is_wanted and self.detector and self.headline in self.rows)

    def has_run(self, model: str, run: str) -> bool:
        return model in self.models and model not in self.skipped and run in self.runs(model)

    def trained_here(self, model: str, run: str) -> str | None:
        """The weights file that a frozen dataset takes. Or the one that a row of `kind: trained`
        names, if these settings train it."""
        row = self.models[model]
        if self.frozen_from and (row.kind != "trained" or row.sets_threshold):
            return f"data/train/{self.frozen_from}/{model}/{run}/weights.safetensors"
        match weights_of(row).parts:
            case ("data", "train", dataset, name, its_run, *_) if dataset in self.datasets:
                if self.for_dataset(dataset).has_run(name, its_run):
                    return f"data/train/{dataset}/{name}/{its_run}/weights.safetensors"
        return None

    def runs(self, model: str) -> list[str]:
        if not isinstance(self.models[model], NetworkSettings | PluginModel):
            return [FIXED_RUN]
        skipped = (
            self.source.skip_seeds + self.datasets[self.frozen_from or self.dataset].skip_seeds
        )
        return [f"seed-{seed}" for seed in self.seeds if seed not in skipped]


def weights_of(model: ModelSettings) -> Path:
    """The file or folder that a row of `kind: trained` names, relative to the workspace."""
    return Path(os.path.relpath(model.weights) if isinstance(model, TrainedSettings) else "")


def seed_of(run: str) -> int | None:
    return None if run == FIXED_RUN else int(run.removeprefix("seed-"))
