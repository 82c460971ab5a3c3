"""Where each photo's copy goes, and writing it there without replacing anything."""

import os
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from privlens.core.errors import PrivlensError
from privlens.images.covering import format_of
from privlens.images.photos import UnreadablePhoto
from privlens.scan.api import to_look_at


class Planned(NamedTuple):
    source: Path
    target: Path


def plan_copies(
    paths: list[Path], out: Path, passed_over: list[Path] | None = None
) -> list[Planned]:
    """A file goes by its name, and what is in a folder by its path within that folder."""
    if out.exists() and not out.is_dir():
        raise PrivlensError(f"{out}: is a file. Name a folder for the copies")
    wanted: dict[Path, Path] = {}
    seen, real_out = set(), out.resolve()
    for given in paths:
        if given.is_dir() and given.resolve() == real_out:
            raise PrivlensError(f"{out}: holds the originals. Name another folder for the copies")
        # Earlier copies are no originals, unless they are asked for.
        holds_out = given.is_dir() and not given.resolve().is_relative_to(real_out)
        for source in (path for path in to_look_at(given, passed_over) if isinstance(path, Path)):
            place = source.parent.resolve() / source.name
            if place not in seen and not (holds_out and place.is_relative_to(real_out)):
                seen.add(place)
                wanted[source] = source.relative_to(given) if source != given else Path(source.name)
    if not wanted:
        raise PrivlensError(f"{', '.join(map(str, paths))}: no photos found")
    names = _distinct({source: _with_suffix(source, name) for source, name in wanted.items()})
    return [Planned(source, out / names[source]) for source in wanted]


def _with_suffix(source: Path, name: Path) -> Path:
    with suppress(UnreadablePhoto):
        if format_of(source) == "HEIF" and name.suffix.lower() not in (".jpg", ".jpeg"):
            return name.with_suffix(".jpg")
    return name


def _distinct(wanted: dict[Path, Path]) -> dict[Path, Path]:
    """Of two with one name, the second gets a number. On a Mac or a memory card, names that
    differ only in case or in how an accent is coded are one."""

    def key(name: Path) -> str:
        return unicodedata.normalize("NFD", name.as_posix()).casefold()

    def numbered(name: Path) -> Iterator[Path]:
        others = (name.with_stem(f"{name.stem}-{number}") for number in count(2))
        return (other for other in others if key(other) not in reserved)

    taken = {key(folder) for name in wanted.values() for folder in name.parents}
    reserved, names = taken | set(map(key, wanted.values())), {}
    spare: dict[str, Iterator[Path]] = {}
    # Those that keep their own names come first.
    for source, name in sorted(wanted.items(), key=lambda pair: pair[0].name != pair[1].name):
        if key(name) in taken:
            name = next(spare.setdefault(key(name), numbered(name)))
        names[source] = name
        taken.add(key(name))
        reserved.add(key(name))
    return names


def write_new(target: Path, data: bytes) -> bool:
    """Whether `target` now holds `data`. If a file is there already, it is left as it is."""
    prefix = f".{target.name[:40]}."
    scratch = target.with_name(f"{prefix}{secrets.token_hex(6)}.partial")
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.write_bytes(data)
            _move_without_replacing(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
    return target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data


def remove_leftovers(plan: list[Planned]) -> None:
    """The scratch files of these copies that a killed run has left."""
    prefixes = {target.with_name(f".{target.name[:40]}") for _, target in plan}
    for folder in {prefix.parent for prefix in prefixes}:
        for path in folder.glob(f".*.{'[0-9a-f]' * 12}.partial"):
            if path.with_suffix("").with_suffix("") in prefixes:
                path.unlink(missing_ok=True)


def _move_without_replacing(scratch: Path, target: Path) -> None:
    try:
        os.link(scratch, target)  # unlike renaming, it fails if the target exists
    except OSError:  # or if the disk, like a memory card, knows no links
        if not os.path.lexists(target):
            scratch.rename(target)
