"""params.yaml, read and checked as a whole before any work."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.datasets import DatasetSettings, PhotoDataset
from privlens.settings.derived import whole_dataset, with_settings_of_its_kind
from privlens.settings.kinds import DATASETS, DETECTORS, EXPLAINERS, MODELS, Entry, Kinds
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
from privlens.settings.users_files import refuse_paths_in_results, strings_in
from privlens.settings.vision import ConceptSettings, DetectorSettings, InferenceSettings
from privlens.settings.yaml_files import PARAMS, read_yaml, validate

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


def load_settings(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Settings:
    content = read_yaml(path)
    _refuse_numbers_as_names(path, content)
    refuse_paths_in_results(path, content)
    for heading in ("detectors", "comparisons"):
        if content.get(heading, {}) is None:  # the heading alone is left
            del content[heading]
    if overrides:
        content |= _selection(path, overrides, content)
    if isinstance(rows := content.get("models"), dict):
        content["models"] = {name: with_settings_of_its_kind(rows[name], rows) for name in rows}
    if isinstance(content.get("datasets"), dict):
        entries = {str(name): values for name, values in content["datasets"].items()}
        entries |= {name: {} for name in _built_in_without_entry(content, entries)}
        content["datasets"] = {name: whole_dataset(path, name, entries) for name in entries}
    for section, table in (("datasets", DATASETS), ("detectors", DETECTORS), ("models", MODELS)):
        if isinstance(content.get(section), dict):
            content[section] = {
                str(name): _entry(path, section, str(name), values, table)
                for name, values in content[section].items()
            }
    settings = validate(Settings, content, path)
    _check_references(path, settings)
    return settings


def _built_in_without_entry(content: dict[str, Any], entries: dict[str, Any]) -> list[str]:
    """Those that the settings name. They need an entry only to be changed, or recorded by DVC."""
    named = [content.get("dataset")]
    named += [entry.get("like") for entry in entries.values() if isinstance(entry, dict)]
    named += [name for _, name in strings_in(content.get("comparisons"))]
    return [name for name in DATASETS.built_in if name in named and name not in {*entries, "own"}]


def _selection(path: Path, overrides: Mapping[str, Any], content: dict[str, Any]) -> dict[str, Any]:
    if others := overrides.keys() - {"dataset", "comparison"}:
        raise PrivlensError(
            f"--config {min(others)}: only 'dataset' or 'comparison' can be set this way. Edit "
            f"{path}, or use `dvc exp run -S`, so that the change is recorded"
        )
    if len(overrides) > 1:
        raise PrivlensError("--config: give either 'dataset' or 'comparison'")
    ((key, value),) = overrides.items()
    return {"comparison": None} | {key: _name_meant(path, value, content.get(f"{key}s"))}


def _entry(path: Path, section: str, name: str, values: Any, table: Kinds) -> Section:
    where = f"{path}: {section}.{name}"
    if not re.fullmatch(NAME, name):
        raise PrivlensError(f"{where}: a name may hold only letters, digits, '_' and '-'")
    values = {} if values is None else values
    if not isinstance(values, dict):
        raise PrivlensError(f"{where}: expected settings under it, found {values!r}")
    kind = str(values.get("kind", name))
    declared = _look_up(table, kind, where).settings
    return validate(declared, {**values, "kind": kind}, path, section, name)


def _look_up(table: Kinds, kind: str, where: str) -> Entry:
    try:
        return table[kind]
    except PrivlensError as error:
        raise PrivlensError(f"{where}: {error}") from None


def _name_meant(path: Path, given: Any, names: Any) -> str:
    """Snakemake makes a number of whatever reads as one, so that 2024_01 arrives as 202401."""
    if isinstance(given, str) or not isinstance(names, dict):
        return str(given)
    meant = [name for name in map(str, names) if _reads_as(name, given)]
    if len(meant) > 1:
        raise PrivlensError(f"{path}: --config cannot tell {' from '.join(meant)}; rename one")
    return meant[0] if meant else str(given)


def _reads_as(name: str, value: Any) -> bool:
    with suppress(ValueError):
        return float(name) == value
    return name.casefold() == str(value).casefold()


def _refuse_numbers_as_names(path: Path, content: dict[str, Any]) -> None:
    for section in ("datasets", "comparisons", "detectors", "models"):
        for name in content[section] if isinstance(content.get(section), dict) else ():
            # 2024 survives as a number; 2024_01 and 007 do not.
            as_read = rf"(?m)(^|[{{,])\s*{re.escape(str(name))}\s*:".encode()
            if not isinstance(name, str) and not re.search(as_read, path.read_bytes()):
                raise PrivlensError(
                    f"{path}: {section}: YAML reads one of the names as {name!r}. Put it in quotes"
                )


def _check_references(path: Path, settings: Settings) -> None:
    references: list[tuple[str, str, Any]] = [("dataset", settings.dataset, settings.datasets)]
    if settings.comparison:
        references.append(("comparison", settings.comparison, settings.comparisons))
    for name, members in settings.comparisons.items():
        _check_comparison(f"{path}: comparisons.{name}", name, members, settings)
        references += [(f"comparisons.{name}", member, settings.datasets) for member in members]
    for kind in settings.explain.explainer_kinds:
        _look_up(EXPLAINERS, kind, f"{path}: explain.explainers")
    references += [
        (f"datasets.{name}.detector", dataset.detector, settings.detectors)
        for name, dataset in settings.datasets.items()
        if isinstance(dataset, PhotoDataset) and not dataset.has_ready_detections
    ]
    chosen = [settings.report.baseline] if "baseline" in settings.report.model_fields_set else []
    references += [("report.baseline", name, settings.models) for name in chosen]
    references += [
        ("report.figure_models", n, settings.models) for n in settings.report.figure_models
    ]
    if headline := settings.report.headline:
        references.append(("report.headline", headline, settings.models))
    references += [("report.names", name, settings.models) for name in settings.report.names]
    for key, value, known in references:
        if value not in known:
            known = {*known, *DATASETS.built_in} - {"own"} if known is settings.datasets else known
            raise PrivlensError(
                f"{path}: {key}: unknown name '{value}'; {suggestion(value, known)}"
            )
    for name, model in settings.models.items():
        if model.inputs == "embedding" and (model.drop or model.features):
            raise PrivlensError(f"{path}: models.{name}: an embedding has no parts to leave out")
    if len(set(settings.seeds)) < len(settings.seeds):
        raise PrivlensError(f"{path}: seeds: a seed is listed twice")
    for name in settings.selected:
        _check_dataset(f"{path}: datasets.{name}", settings.for_dataset(name))


def _check_comparison(where: str, name: str, members: list[str], settings: Settings) -> None:
    if not re.fullmatch(NAME, name):
        raise PrivlensError(f"{where}: a name may hold only letters, digits, '_' and '-'")
    if name.casefold() in map(str.casefold, settings.datasets):
        raise PrivlensError(f"{where}: a dataset has this name, and reports/{name}/ is its folder")
    if len(set(members)) < len(members):
        raise PrivlensError(f"{where}: a dataset is listed twice")


def _check_frozen(where: str, settings: Settings) -> None:
    source = settings.source
    if source.alter and not settings.detector:
        raise PrivlensError(f"{where}.alter: needs photos and a `detector`, not ready detections")
    if source.is_frozen and not source.like:
        raise PrivlensError(
            f"{where}: a frozen dataset takes the weights of the one that it is `like`. Name that "
            "one, or set `frozen: false` to train on these photos"
        )
    origin = settings.datasets[settings.frozen_from or settings.dataset]
    for key in ("folds", "split_seed", "part"):
        if getattr(source, key, None) != getattr(origin, key, None):
            raise PrivlensError(
                f"{where}.{key}: a frozen dataset keeps the splits of {settings.frozen_from}"
            )


def _check_dataset(where: str, settings: Settings) -> None:
    if set(settings.seeds) <= set(settings.source.skip_seeds):
        raise PrivlensError(f"{where}.skip_seeds: leaves no seed")
    if settings.detector and settings.confidence < STORED_CONFIDENCE:
        raise PrivlensError(f"{where}.confidence: must be at least {STORED_CONFIDENCE}")
    _check_frozen(where, settings)
    if not settings.rows:
        raise PrivlensError(f"{where}: no model can run, as {min(settings.skipped.values())}")
