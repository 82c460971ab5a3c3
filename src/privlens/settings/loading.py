"""Reads params.yaml into `Settings`, so that a mistake in it stops a run before any work."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.settings.checks import check_name, check_references, look_up
from privlens.settings.derived import whole_dataset, with_settings_of_its_kind
from privlens.settings.kinds import DATASETS, DETECTORS, MODELS, Kinds
from privlens.settings.sections import (
    Section,
)
from privlens.settings.study import Settings
from privlens.settings.users_files import refuse_paths_in_results, strings_in
from privlens.settings.yaml_files import PARAMS, read_yaml, validate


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
    check_references(path, settings)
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
    check_name(where, name)
    values = {} if values is None else values
    if not isinstance(values, dict):
        raise PrivlensError(f"{where}: expected settings under it, found {values!r}")
    kind = str(values.get("kind", name))
    declared = look_up(table, kind, where).settings
    return validate(declared, {**values, "kind": kind}, path, section, name)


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
