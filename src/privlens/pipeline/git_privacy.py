"""Keeps private files out of git: it takes only code, settings, and the files that those name."""

import os
import re
import shlex
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path, real_place, write_text
from privlens.core.git import tracked_files
from privlens.pipeline.private_files import TEXT_SUFFIXES, private_content
from privlens.settings.users_files import strings_in
from privlens.settings.yaml_files import PARAMS, read_yaml

GITIGNORE = Path(".gitignore")
BEGIN = "# The files that params.yaml names. Each run renews this list, down to its end mark.\n"
END = "# End of the files that params.yaml names.\n"
WEIGHTS_SUFFIXES = (".pt", ".safetensors")


def protect() -> None:
    """Renews the list of named files in .gitignore. Stops if git tracks one that is private."""
    settings = list(strings_in(read_yaml(PARAMS)))
    manifests = {_in_workspace(value) for name, value in settings if name.endswith(".manifest")}
    columns = [value for name, value in settings if name.endswith(("_column", ".subgroups"))]
    tags = [value for name, value in settings if name.endswith(".tags")]
    named = {_in_workspace(value) for _, value in settings if _is_a_table_or_weights(value)}
    tracked = set(tracked_files()) if named else set()
    lines = []
    for path in sorted(path for path in named if not path.is_absolute()):
        what = private_content(path, columns if path in manifests else None, tags)
        if what and path in tracked:  # .gitignore has no say over such a file
            raise PrivlensError(
                f"{path}: git tracks this file, and it holds {what}. Take that out of it, or run "
                f"`git rm --cached {shlex.quote(str(path))}`, which keeps the file on this "
                "machine. Commits that you have made already stay as they are"
            )
        if not what:
            lines.append("!/" + re.sub(r"([\\*?\[])", r"\\\1", path.as_posix()) + "\n")
    text = GITIGNORE.read_text("utf-8", "replace") if GITIGNORE.is_file() else ""
    if BEGIN in text and END in text:
        renewed = text.partition(BEGIN)[0] + BEGIN + "".join(lines) + END + text.partition(END)[2]
        if renewed != text:
            write_text(GITIGNORE, renewed)


def _is_a_table_or_weights(name: str) -> bool:
    has_the_suffix = name.lower().endswith(TEXT_SUFFIXES + WEIGHTS_SUFFIXES)
    return has_the_suffix and name.isprintable() and os.path.isfile(name)  # noqa: PTH113


def _in_workspace(name: str) -> Path:
    """Relative to the workspace, if it lies there."""
    path, here = real_place(Path(name)), real_path(Path())
    return path.relative_to(here) if path.is_relative_to(here) else path
