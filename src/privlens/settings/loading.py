"""params.yaml, read and checked as a whole before any work."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from privlens.errors import PrivlensError, suggestion
from privlens.registry import DATASETS, DETECTORS, EXPLAINERS, MODELS, Entry
from privlens.settings import sections as s
from privlens.settings.yaml_files import read_yaml, validate

PARAMS = Path("params.yaml")
# Names become folders, wildcards and parts of commands.
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*"
# The one run of a model that no seed changes.
FIXED_RUN = "fixed"


class Settings(s.Section):
    dataset: str
    seeds: Annotated[list[s.Seed], Field(min_length=1)]
    datasets: dict[str, s.DatasetSettings]
    download: s.DownloadSettings = s.DownloadSettings()
    inference: s.InferenceSettings = s.InferenceSettings()
    detectors: dict[str, s.DetectorSettings]
    concepts: s.ConceptSettings = s.ConceptSettings()
    models: Annotated[dict[str, s.ModelSettings], Field(min_length=1)]
    explain: s.ExplainSettings = s.ExplainSettings()
    report: s.ReportSettings = s.ReportSettings()

    @property
    def source(self) -> s.DatasetSettings:
        """The settings of the selected dataset."""
        return self.datasets[self.dataset]

    @property
    def detector(self) -> s.DetectorSettings | None:
        if isinstance(self.source, s.PhotoDataset) and not self.source.has_ready_detections:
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
        return wanted and any(model.inputs != "objects" for model in self.models.values())

    @property
    def rows(self) -> list[str]:
        """The models that the selected dataset has the inputs for."""
        concepts = self.uses_concepts
        return [name for name, m in self.models.items() if concepts or m.inputs == "objects"]

    def runs(self, model: str) -> list[str]:
        if not isinstance(self.models[model], s.NetworkSettings):
            return [FIXED_RUN]
        return [f"seed-{seed}" for seed in self.seeds if seed not in self.source.skip_seeds]


def load_settings(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Settings:
    content = read_yaml(path)
    for key, value in (overrides or {}).items():
        if key != "dataset":
            raise PrivlensError(
                f"--config {key}: only 'dataset' can be set this way. Edit {path}, "
                "or use `dvc exp run -S`, so that the change is recorded"
            )
        content[key] = str(value)
    for section, table in (("datasets", DATASETS), ("detectors", DETECTORS), ("models", MODELS)):
        if isinstance(content.get(section), dict):
            content[section] = {
                str(name): _entry(path, section, str(name), values, table)
                for name, values in content[section].items()
            }
    settings = validate(Settings, content, path)
    _check_references(path, settings)
    return settings


def _entry(path: Path, section: str, name: str, values: Any, table: dict[str, Entry]) -> s.Section:
    where = f"{path}: {section}.{name}"
    if not re.fullmatch(NAME, name):
        raise PrivlensError(f"{where}: a name may hold only letters, digits, '_' and '-'")
    values = {} if values is None else values
    if not isinstance(values, dict):
        raise PrivlensError(f"{where}: expected settings under it, found {values!r}")
    is_own = section == "datasets" and name not in table
    kind = str(values.get("kind", "own" if is_own else name))
    if kind not in table:
        raise PrivlensError(f"{where}: unknown kind '{kind}'; {suggestion(kind, table)}")
    return validate(table[kind].settings, {**values, "kind": kind}, path, section, name)


def _check_references(path: Path, settings: Settings) -> None:
    references: list[tuple[str, str, Any]] = [("dataset", settings.dataset, settings.datasets)]
    references += [("explain.explainers", name, EXPLAINERS) for name in settings.explain.explainers]
    references += [
        (f"datasets.{name}.detector", dataset.detector, settings.detectors)
        for name, dataset in settings.datasets.items()
        if isinstance(dataset, s.PhotoDataset) and not dataset.has_ready_detections
    ]
    for key, value, known in references:
        if value not in known:
            raise PrivlensError(
                f"{path}: {key}: unknown name '{value}'; {suggestion(value, known)}"
            )
    if len(set(settings.seeds)) < len(settings.seeds):
        raise PrivlensError(f"{path}: seeds: a seed is listed twice")
    where = f"{path}: datasets.{settings.dataset}"
    if set(settings.seeds) <= set(settings.source.skip_seeds):
        raise PrivlensError(f"{where}.skip_seeds: leaves no seed")
    if settings.detector and settings.confidence < s.STORED_CONFIDENCE:
        raise PrivlensError(f"{where}.confidence: must be at least {s.STORED_CONFIDENCE}")
    if not settings.rows:
        raise PrivlensError(f"{where}: it has no concepts, and every model needs them")
