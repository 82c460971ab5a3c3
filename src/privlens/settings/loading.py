"""params.yaml, read and checked as a whole before any work."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.datasets import DatasetSettings, PhotoDataset
from privlens.settings.kinds import DATASETS, DETECTORS, EXPLAINERS, MODELS, Entry, Kinds
from privlens.settings.models import (
    ABLATIONS,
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
from privlens.settings.yaml_files import PARAMS, read_yaml, validate

# Names become folders, wildcards and parts of commands.
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*"
# The one run of a model that no seed changes.
FIXED_RUN = "fixed"


class Settings(Section):
    dataset: str
    seeds: Annotated[list[Seed], Field(min_length=1)]
    datasets: dict[str, DatasetSettings]
    download: DownloadSettings = DownloadSettings()
    inference: InferenceSettings = InferenceSettings()
    detectors: dict[str, DetectorSettings] = Field(default_factory=dict)
    concepts: ConceptSettings = ConceptSettings()
    models: Annotated[dict[str, ModelSettings], Field(min_length=1)]
    fast_models: bool = True
    explain: ExplainSettings = ExplainSettings()
    report: ReportSettings = ReportSettings()

    @property
    def source(self) -> DatasetSettings:
        """The settings of the selected dataset."""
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
            model.inputs != "objects" and (model.needs_concepts or source.may_have_annotators)
            for model in self.models.values()
        )

    @property
    def uses_text(self) -> bool:
        return any(self.models[row].needs_text for row in self.rows) and self.uses_concepts

    @property
    def skipped(self) -> dict[str, str]:
        """The models that the selected dataset lacks the inputs for, each with the reason."""
        reasons, has_concepts = {}, self.uses_concepts
        for name, model in self.models.items():
            if model.needs_concepts and not has_concepts:
                reasons[name] = "the dataset has no concepts"
            elif model.needs_objects and not self.source.has_objects:
                reasons[name] = "the dataset has no objects"
            elif model.kind == "personal" and not self.source.may_have_annotators:
                reasons[name] = "the dataset has no annotators"
            elif Path("data/train", self.dataset) in _source_of(model).parents:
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
            if name in self.rows and model.kind not in RULE_KINDS and model.inputs != "embedding"
        ]

        def unfitness(name: str) -> tuple[bool, ...]:
            model = self.models[name]
            is_special = bool(model.drop or model.features) or model.kind in ("personal", "trained")
            return is_special, name != "mlp", name != "ga_mlp"

        return min(fitted, key=unfitness, default=None)

    def runs(self, model: str) -> list[str]:
        if not isinstance(self.models[model], NetworkSettings | PluginModel):
            return [FIXED_RUN]
        return [f"seed-{seed}" for seed in self.seeds if seed not in self.source.skip_seeds]


def _source_of(model: ModelSettings) -> Path:
    return Path(os.path.relpath(model.weights) if isinstance(model, TrainedSettings) else "")


def seed_of(run: str) -> int | None:
    return None if run == FIXED_RUN else int(run.removeprefix("seed-"))


def load_settings(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Settings:
    content = read_yaml(path)
    _refuse_numbers_as_names(path, content)
    for key, value in (overrides or {}).items():
        if key != "dataset":
            raise PrivlensError(
                f"--config {key}: only 'dataset' can be set this way. Edit {path}, "
                "or use `dvc exp run -S`, so that the change is recorded"
            )
        content[key] = _dataset_name(path, value, content.get("datasets"))
    if isinstance(content.get("models"), dict):
        rows = content["models"]
        content["models"] = {
            name: _with_settings_of_its_kind(row, rows) for name, row in rows.items()
        }
    if content.get("detectors", {}) is None:  # the heading alone is left
        del content["detectors"]
    for section, table in (("datasets", DATASETS), ("detectors", DETECTORS), ("models", MODELS)):
        if isinstance(content.get(section), dict):
            content[section] = {
                str(name): _entry(path, section, str(name), values, table)
                for name, values in content[section].items()
            }
    settings = validate(Settings, content, path)
    _check_references(path, settings)
    return settings


def _with_settings_of_its_kind(row: Any, rows: dict[str, Any]) -> Any:
    """A row that only takes something away, such as `no_person`, follows the row that is named as
    its kind. Otherwise the two could not be compared once that one is tuned."""
    if not isinstance(row, dict) or not {"kind"} < row.keys() <= {"kind", *ABLATIONS}:
        return row
    whole = rows.get(str(row["kind"]))
    if isinstance(whole, dict) and whole.get("kind", row["kind"]) == row["kind"]:
        return whole | row
    return row


def _entry(path: Path, section: str, name: str, values: Any, table: Kinds) -> Section:
    where = f"{path}: {section}.{name}"
    if not re.fullmatch(NAME, name):
        raise PrivlensError(f"{where}: a name may hold only letters, digits, '_' and '-'")
    values = {} if values is None else values
    if not isinstance(values, dict):
        raise PrivlensError(f"{where}: expected settings under it, found {values!r}")
    is_own = section == "datasets" and name not in table.built_in
    kind = str(values.get("kind", "own" if is_own else name))
    declared = _look_up(table, kind, where).settings
    return validate(declared, {**values, "kind": kind}, path, section, name)


def _look_up(table: Kinds, kind: str, where: str) -> Entry:
    try:
        return table[kind]
    except PrivlensError as error:
        raise PrivlensError(f"{where}: {error}") from None


def _dataset_name(path: Path, given: Any, names: Any) -> str:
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
    for section in ("datasets", "detectors", "models"):
        for name in content[section] if isinstance(content.get(section), dict) else ():
            # 2024 survives as a number; 2024_01 and 007 do not.
            as_read = rf"(?m)(^|[{{,])\s*{re.escape(str(name))}\s*:".encode()
            if not isinstance(name, str) and not re.search(as_read, path.read_bytes()):
                raise PrivlensError(
                    f"{path}: {section}: YAML reads one of the names as {name!r}. Put it in quotes"
                )


def _check_references(path: Path, settings: Settings) -> None:
    references: list[tuple[str, str, Any]] = [("dataset", settings.dataset, settings.datasets)]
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
            raise PrivlensError(
                f"{path}: {key}: unknown name '{value}'; {suggestion(value, known)}"
            )
    for name, model in settings.models.items():
        if model.inputs == "embedding" and (model.drop or model.features):
            raise PrivlensError(f"{path}: models.{name}: an embedding has no parts to leave out")
    if len(set(settings.seeds)) < len(settings.seeds):
        raise PrivlensError(f"{path}: seeds: a seed is listed twice")
    where = f"{path}: datasets.{settings.dataset}"
    if set(settings.seeds) <= set(settings.source.skip_seeds):
        raise PrivlensError(f"{where}.skip_seeds: leaves no seed")
    if settings.detector and settings.confidence < STORED_CONFIDENCE:
        raise PrivlensError(f"{where}.confidence: must be at least {STORED_CONFIDENCE}")
    if not settings.rows:
        raise PrivlensError(f"{where}: no model can run, as {min(settings.skipped.values())}")
