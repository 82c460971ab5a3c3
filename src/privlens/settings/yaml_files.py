"""Reading a YAML file that users edit, with errors that name the file and the key."""

from pathlib import Path
from textwrap import shorten
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from privlens.core.errors import PrivlensError, suggestion

PARAMS = Path("params.yaml")
Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        # YAML 1.2, as in DVC: 1e-3 is a number and a repeated key is an error.
        content = YAML(typ="safe").load(path.read_bytes())
    except (OSError, YAMLError) as error:
        raise PrivlensError(f"{path}: cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise PrivlensError(f"{path}: expected lines of the form 'name: value'")
    return content


def validate(model: type[Model], content: object, path: Path, *where: str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            *section, last = [str(part) for part in problem["loc"]] or [""]
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                known = _keys(model, section)
                cause = "unknown setting" + (f"; {suggestion(last, known)}" if known else "")
            elif problem["loc"] and problem["type"] != "missing":
                cause += f" (found {shorten(repr(problem['input']), 200)})"
            name = ".".join(filter(None, [*where, *section, last]))
            lines.append(f"{path}: {name}: {cause}" if name else f"{path}: {cause}")
        raise PrivlensError("\n".join(lines)) from error


def _keys(model: Any, section: list[str]) -> list[str]:
    for name in section:
        field = getattr(model, "model_fields", {}).get(name)
        model = field.annotation if field else None
    return list(getattr(model, "model_fields", {}))
