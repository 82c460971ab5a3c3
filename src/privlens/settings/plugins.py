"""A plug-in's own settings, checked against what its code declares."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.settings.sections import PluginSection, Section
from privlens.settings.yaml_files import PARAMS, read_yaml, validate


def keywords(section: PluginSection, function: Callable[..., Any], skip: int = 0) -> dict[str, Any]:
    """The arguments for a function or a class, whose parameters after `skip` are its settings."""
    with plugins.blamed_on(section.kind):
        fields: Any = plugins.keyword_settings(function, skip)
        declared = create_model("Settings", __base__=Section, **fields)
    checked = validate(declared, section.model_extra, PARAMS, section.kind)
    return {name: v.expanduser() if isinstance(v, Path) else v for name, v in checked}


def paths_in(value: object) -> Iterator[Path]:
    """Every `Path` among a plug-in's settings, also within lists and mappings."""
    if isinstance(value, Path):
        yield value.expanduser()
    elif isinstance(value, BaseModel | dict):
        yield from paths_in(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from paths_in(part)


def model_settings(section: PluginSection, base: type[Section], declared: type | None) -> Any:
    """`base` with the annotated attributes of a model's nested `Settings` class.

    A model without one is given every key as it is written, unless it looks like a misspelling.
    """
    values = section.model_dump()
    fields: dict[str, Any] = {}
    if declared is None:
        _refuse_misspellings(section.kind, values, base)
        fields["__config__"] = ConfigDict(extra="allow")
    else:
        for name, annotation in get_type_hints(declared, include_extras=True).items():
            fields[name] = annotation, getattr(declared, name, ...)
    with plugins.blamed_on(section.kind):
        whole = create_model("Settings", __base__=base, **fields)
    return validate(whole, values, PARAMS, section.kind)


def _refuse_misspellings(kind: str, values: Mapping[str, Any], base: type[Section]) -> None:
    for name in values.keys() - base.model_fields.keys():
        if close := get_close_matches(name, base.model_fields, n=1, cutoff=0.85):
            raise PrivlensError(
                f"{PARAMS}: {kind}.{name}: unknown setting; did you mean '{close[0]}'?"
            )


def named_code(given: str | Iterable[str] = ()) -> set[str]:
    """The import paths that the user has named: these, and those in params.yaml in this folder."""
    names = {given} if isinstance(given, str) else set(given)
    with suppress(PrivlensError, AttributeError):  # it may be another program's file
        content = read_yaml(PARAMS)
        for section in ("models", "detectors"):
            names |= {str((row or {}).get("kind")) for row in content.get(section, {}).values()}
    return names
