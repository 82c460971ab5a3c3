"""Keeps private files out of git: it takes only code, settings, and the files that those name."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, real_path, write_text
from privlens.core.git import HOLDS_SECRET, files_to_add
from privlens.settings.yaml_files import PARAMS, read_yaml

GITIGNORE = Path(".gitignore")
BEGIN = "# The files that params.yaml names. Each run renews this list, down to its end mark.\n"
END = "# End of the files that params.yaml names.\n"
# Git cannot compare workbooks, and nor are they searched for secrets.
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".xml", ".yaml", ".yml")
WEIGHTS_SUFFIXES = (".pt", ".safetensors")
# LabelMe's whole photo, and Google Takeout's position.
HOLDS_A_PHOTO_OR_PLACE = re.compile(r'"(imageData|geoData\w*)"\s*:\s*["{]')
# With these lines, the .gitignore of 669539d admits every file of the kind. That of 9bdf4b6
# admits everything, but such a workspace does not get this far.
BLANKET_LINES = {"!*.json", "!*.csv", "!*.tsv", "!*.txt"}
CODE_SUFFIXES = (".py", ".smk", ".sh", ".dvc", "")


def protect() -> None:
    """Renews the list of named files in .gitignore, or stops if an older one would leak."""
    text = GITIGNORE.read_text("utf-8", "replace") if GITIGNORE.is_file() else ""
    if BEGIN in text and END in text:
        listed = "".join(f"!/{_literal(path)}\n" for path in named_files() if not is_private(path))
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
    named, here = set(), real_path(Path())
    for value in _strings(read_yaml(PARAMS)):
        if value.lower().endswith(TEXT_SUFFIXES + WEIGHTS_SUFFIXES) and value.isprintable():
            path = real_path(Path(value).parent) / Path(value).name
            if path.is_relative_to(here) and os.path.isfile(path):  # noqa: PTH113  (raises no error)
                named.add(path.relative_to(here))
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
        if (path.parent in with_photos and path not in named) or is_private(path)
    ]


def is_private(path: Path) -> bool:
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return True
    if path.suffix.lower() not in TEXT_SUFFIXES or path == PARAMS or not path.is_file():
        return False
    # Only ASCII is looked for, so any encoding will do. UTF-16 has zeros between the letters.
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1").replace("\\/", "/")
    return bool(HOLDS_SECRET.search(text) or HOLDS_A_PHOTO_OR_PLACE.search(text))


def _holds_photos(folder: Path) -> bool:
    return any(path.suffix.lower() in PHOTO_SUFFIXES for path in folder.glob("*"))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _literal(path: Path) -> str:
    return re.sub(r"([\\*?\[])", r"\\\1", path.as_posix())
