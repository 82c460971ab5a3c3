"""Comments entries of a YAML file out, and leaves every other character as it is."""

from collections.abc import Collection
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from privlens.core.errors import PrivlensError


def commented_out(
    path: Path, text: str, sections: Collection[str], keep: Collection[object]
) -> str:
    """Without the entries of these sections whose names are not in `keep`."""
    content, expected = YAML().load(text), YAML(typ="safe").load(text)
    lines, dropped = text.splitlines(keepends=True), []
    for section in (name for name in sections if content.get(name)):
        starts = {name: content[section].lc.key(name) for name in content[section]}
        for name in (name for name in starts if str(name) not in keep):
            dropped.append(f"{section}.{name}")
            del expected[section][name]
            _comment_block(lines, *starts[name])
        if not expected[section]:  # DVC takes no heading with nothing under it
            del expected[section]
            _comment_block(lines, *content.lc.key(section))
    try:
        if YAML(typ="safe").load("".join(lines)) == expected:
            return "".join(lines)
    except YAMLError:
        pass
    raise PrivlensError(
        f"{path}: `dvc repro` now runs every entry. Take out those that were never run, and repeat "
        f"this: {', '.join(dropped)}. Nothing was changed"
    )


def _comment_block(lines: list[str], first: int, column: int) -> None:
    """A key's line, and those that are indented under it or are the items of its list."""
    for number in range(first, len(lines)):
        line = lines[number]
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if number > first and line[: column + 1].strip() not in ("", "-", "}", "]"):
            return
        indent = min(column, len(line) - len(line.lstrip()))
        lines[number] = f"{line[:indent]}# {line[indent:]}"
