"""Hashes of code that change with what it does, and not with its comments or its layout."""

import ast
import json
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, value_digest, write_json
from privlens.core.plugins import PACKAGE, module_file

# No result depends on these, or only through the values that they hand over, which recipes hash.
INERT = re.compile(r"privlens(\.core\.(errors|progress|version)|\.stages\.job)?")
# Files beside a module of ours count as its code where it names them. These are their comments.
TEMPLATE_COMMENTS = {".css": r"/\*.*?\*/", ".html": r"\{#.*?#\}", ".js": r"(?m)^\s*//[^\n]*"}
TEMPLATE = re.compile(r"\w+\.(css|html|js)")
LIBRARIES = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")}
RESULTS = re.compile(r'^RESULTS = "(.+?)"', re.MULTILINE)
# By a file's bytes. Parsing the package would take longer than many a job.
_parsed: dict[str, Any] = {}


def results_digest(code: str) -> str:
    """Names the results of an import path: our module's `RESULTS`, or else the code's hash.

    Code that looks at photos has that constant, so that moving it costs no stored result. It is
    read without importing the module, which may need torch.
    """
    module = code.partition(":")[0]
    path = module_file(module) if module.startswith("privlens.") else None
    named = RESULTS.search(path.read_text("utf-8")) if path else None
    return named[1] if named else code_digest(code)


@cache
def code_digest(code: str) -> str:
    """Hash an import path's module with all of our modules, or the user's, that it imports."""
    start = code.partition(":")[0]
    digests: dict[str, str] = {}
    waiting = [start]
    while waiting:
        module = waiting.pop()
        if module in digests or INERT.fullmatch(module) or not _is_followed(module, start):
            continue
        if path := module_file(module):
            digests[module], imported = _read(path, module)
            waiting += imported
        if "." in module:  # importing a module runs its packages too
            waiting.append(module.rpartition(".")[0])
    return value_digest([code, digests])


def package_digest() -> str:
    """Hash all of our code, comments too. It takes a twentieth of the time of parsing it."""
    return value_digest([file_digest(path) for path in sorted(PACKAGE.rglob("*.py"))])


def module_digest(module: str) -> str:
    """Hash one module alone."""
    path = module_file(module)
    return _read(path, module)[0] if path else ""


def recall_parsed(path: Path) -> None:
    """Take over what `keep_parsed` has written, unless it was hashed in another way."""
    with suppress(OSError, ValueError, KeyError):
        _parsed.update(json.loads(path.read_bytes())[file_digest(Path(__file__))])


def keep_parsed(path: Path) -> None:
    write_json(path, {file_digest(Path(__file__)): _parsed})


def _is_followed(module: str, start: str) -> bool:
    """Installed libraries are not, unless the code in question is part of one."""
    top = module.partition(".")[0]
    if top in ("privlens", start.partition(".")[0]):
        return True
    path = None if start.startswith("privlens.") else module_file(module)
    return path is not None and not LIBRARIES & set(path.parents)


@cache
def _read(path: Path, module: str) -> tuple[str, list[str]]:
    """A module's hash, and the names that it may be importing."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    key = f"{package} {file_digest(path)}"
    if key not in _parsed:
        _parsed[key] = _parse(path, package)
    meaning, imported, templates = _parsed[key]
    beside = [path.with_name(name) for name in templates if path.is_relative_to(PACKAGE)]
    return value_digest([meaning, [_template_digest(p) for p in beside if p.is_file()]]), imported


def _parse(path: Path, package: str) -> tuple[str, list[str], list[str]]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise PrivlensError(f"{path}, line {error.lineno}: {error.msg}") from error
    nodes = list(ast.walk(tree))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    templates = sorted(text for text in texts if isinstance(text, str) and TEMPLATE.fullmatch(text))
    imported = [name for node in nodes for name in _imports(node, package)]
    if package == "privlens.settings":
        # Recipes hold each setting's value, so declaring a new one need not rerun anything.
        for section in (node for node in nodes if isinstance(node, ast.ClassDef)):
            section.body = [line for line in section.body if not isinstance(line, ast.AnnAssign)]
    return value_digest(_meaning(tree)), imported, templates


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package.rsplit(".", node.level - 1)[0] if node.level else ""
        base = ".".join(filter(None, [above, node.module]))
        yield from (f"{base}.{alias.name}".lstrip(".") for alias in node.names)


def _meaning(node: Any) -> Any:
    """A syntax tree without its docstrings. `ast.dump` differs between versions of Python."""
    if isinstance(node, list):
        return [_meaning(part) for part in node if not _does_nothing(part)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = {name: _meaning(value) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _does_nothing(node: Any) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)


def _template_digest(path: Path) -> str:
    text = re.sub(TEMPLATE_COMMENTS[path.suffix], "", path.read_text("utf-8"), flags=re.DOTALL)
    return value_digest(text.split())
