"""Where a user's files may not lie."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError

# DVC pushes all that lies in these folders, and deletes what it has not recorded there.
STAGES = ("dataset", "download", "detect", "features", "train", "explain", "recipes")
OWN_SUFFIXES = (".parquet", ".safetensors")


def refuse_paths_in_results(params: Path, content: dict[str, Any]) -> None:
    """Any setting may be a path, a plug-in's too. One of privlens's own results may be named."""
    for name, value in strings_in(content):
        path = Path(value)
        is_our_weights = name.startswith("models.") and name.endswith(".weights")
        if is_among_results(value) and not (is_our_weights or _is_a_result(path)):
            raise PrivlensError(f"{params}: {name}: {among_results(value)}")


def is_among_results(name: str) -> bool:
    """Whether it, or what it links to, lies in a folder that DVC manages."""
    if "\0" in name:
        return False
    path = os.path.expanduser(name)  # noqa: PTH111  (raises no error)
    for place in {os.path.abspath(path), os.path.realpath(path)}:  # noqa: PTH100
        match Path(os.path.relpath(place)).parts:
            case ("data", stage, *_) if stage in STAGES:
                return True
            case ("reports", _, "details", *_):
                return True
    return False


def among_results(name: Path | str) -> str:
    return (
        f"{name} lies among the results, which DVC sends to its remote and may delete. Move it "
        "elsewhere, such as to datasets/"
    )


def strings_in(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text in the settings, after the keys that lead to it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from strings_in(part, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list):
        for part in value:
            yield from strings_in(part, name)


def _is_a_result(path: Path) -> bool:
    receipt = path.with_name("receipt.json")
    if path.suffix not in OWN_SUFFIXES:
        return False
    return not path.exists() or (receipt.is_file() and f'"{path.name}"' in receipt.read_text())
