"""The jobs that the settings call for, each with the recipe that its stage declares."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.settings.loading import Settings
from privlens.settings.sections import stated_or_known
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
    "explain_on_pixels": "explain",
    "write_report": "report",
    "write_comparison": "compare",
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

    @property
    def name(self) -> str:
        """Of its dataset, or of its comparison."""
        return self.settings.comparison or self.settings.dataset

    @cached_property
    def folder(self) -> Path:
        names = {"dataset": self.name, "comparison": self.name}
        return Path(self.stage.FOLDER.format(**names, model=self.model, run=self.run))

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

    @property
    def borrowed(self) -> list[Path]:
        """Other datasets' results that it reads. Its receipt treats them as a user's files, since
        their jobs are run only where they are selected too."""
        return self.stage.borrowed(self.reads) if hasattr(self.stage, "borrowed") else []

    @property
    def chosen_code(self) -> list[Code]:
        return [value for value in _leaves(self._decisive) if isinstance(value, Code)]

    @cached_property
    def code(self) -> dict[str, str]:
        """What names the results of the stage's code, and of each kind that the settings chose."""
        pieces = [Code(self.rule, self.stage.__name__), *self.chosen_code]
        return {piece.kind: results_digest(piece.path) for piece in pieces}

    @cached_property
    def setting_names(self) -> list[str]:
        """Of the settings that exist today. A receipt lists them, to tell later ones apart."""
        return sorted(set(_setting_names(self._decisive)))

    def settings_digest(
        self, known: Collection[str] | None = None, code_names: Mapping[str, str] | None = None
    ) -> str:
        """A setting that is not among the `known` counts only if it differs from its default.
        `code_names` says what an earlier version called each kind of code."""
        names = self.setting_names if known is None else known
        return value_digest(_plain(self._decisive, names, code_names or {}))

    @property
    def _decisive(self) -> list[object]:
        return [getattr(self.reads, field.name) for field in fields(self.reads) if field.compare]


def all_tasks(settings: Settings) -> list[Task]:
    """Of all that is selected, each after those whose files it reads."""
    tasks = [task for name in settings.selected for task in _tasks_of(settings.for_dataset(name))]
    origins = {settings.for_dataset(name).origin_of_splits for name in settings.selected}
    for name in sorted(filter(None, origins - set(settings.selected))):
        own = _tasks_of(settings.for_dataset(name))
        tasks += [task for task in own if RULES[task.rule] in ("dataset", "detect", "features")]
    if settings.comparison:
        tasks.append(Task(settings, "write_comparison"))
    folders = {task.folder for task in tasks}
    ordered: dict[Path, Task] = {}
    while len(ordered) < len(tasks):
        done = len(ordered)
        for task in tasks:
            parents = {path.parent for path in (*task.inputs, *task.borrowed)}
            if parents & folders <= ordered.keys():
                ordered.setdefault(task.folder, task)
        if len(ordered) == done:
            row = next(task.model for task in tasks if task.folder not in ordered)
            raise PrivlensError(f"models.{row}: its weights come from a row that needs its own")
    return list(ordered.values())


def names_used(tasks: list[Task]) -> list[str]:
    """The tasks' own datasets and comparison, and then the datasets that they borrow from."""
    borrowed = (path.parts for task in tasks for path in task.borrowed)
    lenders = [parts[2] for parts in borrowed if len(parts) > 3 and parts[0] == "data"]
    return list(dict.fromkeys([*(task.name for task in tasks), *lenders]))


def _tasks_of(settings: Settings) -> list[Task]:
    left_out = {"write_comparison", "import_detections" if settings.detector else "detect_objects"}
    if not settings.uses_concepts:
        left_out |= {"embed_photos", "score_concepts"}
    if not settings.uses_text:
        left_out.add("read_text")
    if not settings.explains_on_pixels:
        left_out.add("explain_on_pixels")
    runs = [(model, run) for model in settings.rows for run in settings.runs(model)]
    return [
        Task(settings, rule, *which)
        for rule in RULES
        if rule not in left_out
        for which in (runs if "{run}" in stage_of(rule).FOLDER else [("", "")])
    ]


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _setting_names(value: object) -> Iterator[str]:
    for section in _leaves(value):
        if isinstance(section, BaseModel):
            yield from type(section).model_fields
            yield from _setting_names(dict(section))


def _plain(value: object, known: Collection[str], code_names: Mapping[str, str]) -> object:
    """As JSON takes it. The order of a mapping counts, as that of a table's rows does."""
    if isinstance(value, BaseModel):
        value = stated_or_known(value, known)
    if isinstance(value, dict):
        return [[str(key), _plain(part, known, code_names)] for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(part, known, code_names) for part in value]
    if isinstance(value, Code):
        return code_names.get(value.kind, value.kind)
    if isinstance(value, IfPresent):
        return str(value.path)
    return value if isinstance(value, str | int | float | None) else str(value)
