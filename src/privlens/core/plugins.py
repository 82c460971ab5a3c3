"""Code that the settings name by an import path, such as `my_models:SetNet`.

Modules are looked for in the current folder, which is the workspace, and then wherever Python
looks.
"""

import inspect
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError

PACKAGE = Path(__file__).parents[1]
IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def is_import_path(kind: str) -> bool:
    return IMPORT_PATH.fullmatch(kind) is not None


def module_file(module: str) -> Path | None:
    """Where a module's source lies. Nothing is imported to find out."""
    top, *inner = module.split(".")
    if top == "privlens":
        base = PACKAGE.joinpath(*inner)
    else:
        spec = PathFinder.find_spec(top, [str(Path.cwd())])
        if not (spec and spec.origin) and top not in sys.stdlib_module_names:
            spec = find_spec(top) or spec
        if spec and spec.submodule_search_locations:
            base = Path(next(iter(spec.submodule_search_locations)), *inner)
        elif spec and spec.origin and not inner:
            base = Path(spec.origin).with_suffix("")
        else:
            return None
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


def load(code: str) -> Any:
    """The module, class or function of that import path."""
    if code.startswith("privlens."):
        return pkgutil.resolve_name(code)
    if (workspace := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, workspace)
    invalidate_caches()
    # Python takes cached bytecode for current if a file's size and second are the same.
    cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with blamed_on(code):
            return pkgutil.resolve_name(code)
    finally:
        sys.dont_write_bytecode = cached


@contextmanager
def blamed_on(code: str) -> Iterator[None]:
    """Turn an error in a user's code into one line that says where it arose."""
    try:
        yield
    except (PrivlensError, OSError):
        raise
    except (Exception, SystemExit) as error:
        if code.startswith("privlens."):
            raise
        source = module_file(code.partition(":")[0])
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == source]
        where = f" ({source.name}, line {lines[-1]})" if source and lines else ""
        cause = str(error).partition("\n")[0]
        raise PrivlensError(f"{code}{where}: {type(error).__name__}: {cause}") from error


def keyword_settings(function: Callable[..., Any], skip: int = 0) -> Mapping[str, Any]:
    """The type and the default of each parameter after the first `skip`, as Pydantic takes them."""
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())[skip:]
    return {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
