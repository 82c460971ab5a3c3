"""Reading a JSON file that privlens writes and users may edit: a profile or a plan."""

import json
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.settings.yaml_files import Model, validate


def read_stored_json(path: Path, model: type[Model], form: str, latest: int, largest: int) -> Model:
    """`form` is the value of its key "format", `latest` the last version, `largest` in bytes."""
    name = form.removeprefix("privlens ")
    if path.stat().st_size > largest:
        raise PrivlensError(f"{path}: larger than the limit of {largest // 10**6} MB for a {name}")
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise PrivlensError(f"{path}: this is not a {name}, as it is not JSON: {error}") from error
    if not isinstance(content, dict) or content.get("format") != form:
        raise PrivlensError(f'{path}: this is not a {name}, as its "format" is not "{form}"')
    if isinstance(version := content.get("version"), int) and version > latest:
        raise PrivlensError(f"{path}: written in version {version}; upgrade privlens to read it")
    return validate(model, content, path)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    content: dict[str, object] = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"the key '{key}' is there twice")
        content[key] = value
    return content
