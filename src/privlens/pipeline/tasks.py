"""The jobs that the settings call for, each with the recipe that its stage declares."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.settings.loading import Settings
from privlens.stages.job import Code, IfPresent

# Each rule, in the order of the data, with the DVC stage and the rule file to which it belongs.
RULES = {
    "list_photos": "dataset",
    "download": "detect",
    "detect_objects": "detect",
    "import_detections": "detect",
    "embed_photos": "detect",
    "score_concepts": "detect",
    "read_text": "detect",
    "build_features": "features",
    "train_model": "train",
    "explain_model": "explain",
    "write_report": "report",
}


def stage_of(rule: str) -> Any:
    return import_module(f"privlens.stages.{rule}")


@dataclass(frozen=True, eq=False)
class Task:
    settings: Settings
    rule: str
    model: str = ""
    run: str = ""

    @property
    def stage(self) -> Any:
        return stage_of(self.rule)

    @cached_property
    def folder(self) -> Path:
        names = {"dataset": self.settings.dataset, "model": self.model, "run": self.run}
        return Path(self.stage.FOLDER.format(**names))

    @property
    def outputs(self) -> list[Path]:
        return [self.folder / name for name in self.stage.OUTPUTS]

    @cached_property
    def reads(self) -> Any:
        return self.stage.reads(self.settings, *filter(None, (self.model, self.run)))

    @cached_property
    def inputs(self) -> list[Path]:
        return [value for value in _leaves(self._decisive) if isinstance(value, Path)]

    @property
    def files_read(self) -> list[Path]:
        """`inputs`, which Snakemake is told of, and the optional files that are there now."""
        optional = (value.path for value in _leaves(self._decisive) if isinstance(value, IfPresent))
        return [*self.inputs, *filter(Path.exists, optional)]

    @cached_property
    def code(self) -> dict[str, str]:
        """The hash of the stage's code, and of each piece that the settings chose."""
        chosen = (value for value in _leaves(self._decisive) if isinstance(value, Code))
        return {str(name): results_digest(name) for name in (self.stage.__name__, *chosen)}

    @cached_property
    def settings_digest(self) -> str:
        return value_digest([_plain(value) for value in self._decisive])

    @property
    def _decisive(self) -> list[Any]:
        return [getattr(self.reads, field.name) for field in fields(self.reads) if field.compare]


def all_tasks(settings: Settings) -> list[Task]:
    """Each after those whose files it reads."""
    left_out = {"import_detections" if settings.detector else "detect_objects"}
    left_out |= set() if settings.uses_concepts else {"embed_photos", "score_concepts"}
    left_out |= set() if settings.uses_text else {"read_text"}
    runs = [(model, run) for model in settings.rows for run in settings.runs(model)]
    return [
        Task(settings, rule, *which)
        for rule in RULES
        if rule not in left_out
        for which in (runs if "{run}" in stage_of(rule).FOLDER else [("", "")])
    ]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _plain(value: Any) -> Any:
    """As JSON takes it. The order of a mapping counts, as that of a table's rows does."""
    if isinstance(value, BaseModel):
        return _plain(dict(value))
    if isinstance(value, dict):
        return [[str(key), _plain(part)] for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    value = value.path if isinstance(value, IfPresent) else value
    return value if isinstance(value, str | int | float | None) else str(value)
