"""Keeps private files out of git: it takes only code, settings, and the files that those name."""

import os
import re
import shlex
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, real_path, real_place, write_text
from privlens.core.git import files_to_add, tracked_files
from privlens.pipeline.private_files import TEXT_SUFFIXES, private_content
from privlens.settings.users_files import strings_in
from privlens.settings.yaml_files import PARAMS, read_yaml

GITIGNORE = Path(".gitignore")
BEGIN = "# The files that params.yaml names. Each run renews this list, down to its end mark.\n"
END = "# End of the files that params.yaml names.\n"
WEIGHTS_SUFFIXES = (".pt", ".safetensors")
# With these lines, the .gitignore of 669539d admits every file of the kind. That of 9bdf4b6
# admits everything, but such a workspace does not get this far.
BLANKET_LINES = {"!*.json", "!*.csv", "!*.tsv", "!*.txt"}
CODE_SUFFIXES = (".py", ".smk", ".sh", ".dvc", "")


def protect() -> None:
    """Renews the list of named files in .gitignore, or stops if an older one would leak."""
    text = GITIGNORE.read_text("utf-8", "replace") if GITIGNORE.is_file() else ""
    private = _private_named_files()
    _refuse_tracked(private)
    if BEGIN in text and END in text:
        listed = "".join(f"!/{_literal(path)}\n" for path in named_files() if path not in private)
        if (renewed := with_list(text, listed)) != text:
            write_text(GITIGNORE, renewed)
    elif BLANKET_LINES.issubset(text.splitlines()) and (exposed := private_among(files_to_add())):
        raise PrivlensError(
            f"git would take private files, such as {exposed[0]}. Run `privlens upgrade`, which "
            "renews .gitignore"
        )


def with_list(text: str, listed: str) -> str:
    """The text of a .gitignore, with these lines between its two marks."""
    if BEGIN not in text:
        return text
    return text.partition(BEGIN)[0] + BEGIN + listed + END + text.partition(END)[2]


def named_files() -> list[Path]:
    """The tables and weights in the workspace that params.yaml names, for any dataset."""
    named = set()
    for _, value in strings_in(read_yaml(PARAMS)):
        if value.lower().endswith(TEXT_SUFFIXES + WEIGHTS_SUFFIXES) and value.isprintable():
            path = _in_workspace(value)
            if not path.is_absolute() and os.path.isfile(path):  # noqa: PTH113  (raises no error)
                named.add(path)
    return sorted(named)


def private_among(paths: list[Path]) -> list[Path]:
    """Pictures, what lies beside photos unless the settings name it, and what holds a secret."""
    named = set(named_files())
    folders = {path.parent for path in paths} - {Path()}
    with_photos = {folder for folder in folders if _holds_photos(folder)}
    return [
        path
        for path in paths
        if path.parts[0] not in ("reports", "workflow", ".dvc") and path.suffix not in CODE_SUFFIXES
        if (path.parent in with_photos and path not in named)
        or (path != PARAMS and private_content(path))
    ]


def _private_named_files() -> dict[Path, str]:
    """With what each holds."""
    settings = [*strings_in(read_yaml(PARAMS))]
    manifests = {_in_workspace(value) for name, value in settings if name.endswith(".manifest")}
    columns = [value for name, value in settings if name.endswith(("_column", ".subgroups"))]
    found = {
        path: private_content(path, columns if path in manifests else None)
        for path in named_files()
    }
    return {path: what for path, what in found.items() if what}


def _refuse_tracked(private: dict[Path, str]) -> None:
    """.gitignore has no say over a file that git tracks already."""
    for path in sorted(private.keys() & set(tracked_files())) if private else ():
        raise PrivlensError(
            f"{path}: git tracks this file, and it holds {private[path]}. Take that out of it, or "
            f"run `git rm --cached {shlex.quote(str(path))}`, which keeps the file on this "
            "machine. Commits that you have made already stay as they are"
        )


def _in_workspace(name: str) -> Path:
    """Relative to the workspace, if it lies there."""
    path, here = real_place(Path(name)), real_path(Path())
    return path.relative_to(here) if path.is_relative_to(here) else path


def _holds_photos(folder: Path) -> bool:
    return any(path.suffix.lower() in PHOTO_SUFFIXES for path in folder.glob("*"))


def _literal(path: Path) -> str:
    return re.sub(r"([\\*?\[])", r"\\\1", path.as_posix())
