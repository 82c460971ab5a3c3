"""What decides a job's results besides its files: the settings that it reads, and its code."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.core.plugins import module_file
from privlens.settings.sections import stated_or_known
from privlens.settings.study import Settings
from privlens.stages.job import Code, Stage


@dataclass(frozen=True)
class Recipe:
    rule: str
    wildcards: dict[str, str]
    settings: Settings  # with the job's dataset or comparison selected
    stage: Stage[Any]
    reads: Any

    @classmethod
    def of(cls, settings: Settings, rule: str, wildcards: Mapping[str, str]) -> "Recipe | None":
        """None if the settings call for no such job."""
        others = dict(wildcards)
        if (name := others.pop("comparison", None)) in settings.comparisons:
            settings = settings.for_comparison(str(name))
        elif (name := others.pop("dataset", None)) in settings.datasets:
            settings = settings.for_dataset(str(name))
        else:
            return None
        if not (rule.isidentifier() and module_file(f"privlens.stages.{rule}")):
            return None
        stage = import_module(f"privlens.stages.{rule}").STAGE
        reads = stage.reads(settings, **others)
        return None if reads is None else cls(rule, dict(wildcards), settings, stage, reads)

    @cached_property
    def code(self) -> dict[str, str]:
        """What names the results of the stage's code, and of each kind that the settings chose."""
        chosen = [value for value in _leaves(self.reads) if isinstance(value, Code)]
        pieces = [Code(self.rule, f"privlens.stages.{self.rule}"), *chosen]
        return {piece.kind: results_digest(piece.path) for piece in pieces}

    def settings_digest(
        self,
        known: Collection[str],
        before: Sequence[str] = (),
        code_names: Mapping[str, str] | None = None,
    ) -> str:
        """A setting that is not among the `known` counts only if it differs from its default.
        Earlier versions of receipts have hashed more `before` these, and had other `code_names`."""
        return value_digest([*before, *_plain(self.reads, known, code_names or {})])

    def facts(self, code: dict[str, str]) -> dict[str, Any]:
        """For a receipt. It lists the settings that exist today, to tell later ones apart."""
        names = sorted(set(_setting_names(self.reads)))
        return {
            "rule": self.rule,
            "wildcards": self.wildcards,
            "settings": self.settings_digest(names),
            "setting_names": " ".join(names),
            "code": code,
        }


def _decisive(reads: Any) -> list[object]:
    values = [(getattr(reads, each.name), each) for each in fields(reads) if each.compare]
    return [value for value, each in values if value is not None or "if_set" not in each.metadata]


def _leaves(value: object) -> Iterator[object]:
    if is_dataclass(value) and not isinstance(value, Code):
        value = _decisive(value)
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


def _plain(value: object, known: Collection[str], code_names: Mapping[str, str]) -> Any:
    """As JSON takes it. The order of a mapping counts, as that of a table's rows does."""
    if isinstance(value, Code):
        return code_names.get(value.kind, value.kind)
    if is_dataclass(value):
        value = _decisive(value)
    if isinstance(value, BaseModel):
        value = stated_or_known(value, known)
    if isinstance(value, dict):
        return [[str(key), _plain(part, known, code_names)] for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(part, known, code_names) for part in value]
    return value if isinstance(value, str | int | float | None) else str(value)
