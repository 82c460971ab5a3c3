"""Which photos are copied, and where each copy goes."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

from PIL import Image

from privlens.core.errors import PrivlensError
from privlens.core.files import HOUSEKEEPING, PHOTO_SUFFIXES, real_path, real_place
from privlens.images.listing import files_to_look_at
from privlens.images.photos import FORMATS, UnreadablePhoto, opened
from privlens.sharing.records import alias


@dataclass
class Listing:
    names: dict[Path, Path] = field(default_factory=dict)  # of each original's copy, within `out`
    without_pictures: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)  # among them what was deleted
    # By the original: the name that its copy does not get, and the kinds that are found in it.
    renamed: dict[Path, tuple[Path, list[str]]] = field(default_factory=dict)


def list_originals(paths: list[Path], out: Path | None, copies: set[Path]) -> Listing:
    """A file goes by its name, and what is in a folder by its path within that folder. `copies`
    are the names of those that have been written."""
    listing, seen, in_out = Listing(), set(), []
    real_out = real_path(out) if out else None
    for given in paths:
        if given.is_dir() and real_path(given) == real_out:
            raise PrivlensError(f"{out}: holds the originals. Name another folder for the copies")
        holds_out = real_out and given.is_dir() and not real_path(given).is_relative_to(real_out)
        for source in files_to_look_at(given, listing.without_pictures):
            place = real_place(source)
            name = Path(source.name) if source == given else source.relative_to(given)
            if source != given and any(map(HOUSEKEEPING.fullmatch, name.parts)):
                listing.hidden.append(source)
            elif real_out and holds_out and place.is_relative_to(real_out):
                in_out.append(place)
            elif place not in seen:
                seen.add(place)
                listing.names[source] = name
    listing.names = copy_names(listing.names)
    if real_out:
        refuse_own_original(listing.names, real_out)
        names = {*listing.names.values(), *copies}
        _refuse_originals_among(in_out, {real_out / name for name in names})
    if not listing.names:
        raise PrivlensError(f"{', '.join(map(str, paths))}: no photos found")
    return listing


def without_findings(listing: Listing, kinds_in: Callable[[str], list[str]]) -> None:
    """Gives another name to each copy, and to each folder, whose own holds a finding."""
    wanted, kinds_in = {}, cache(kinds_in)
    for source, name in listing.names.items():
        *folders, file = name.parts
        parts = [f"folder-{alias(each)}" if kinds_in(each) else each for each in folders]
        suffix = name.suffix if name.suffix.lower() in PHOTO_SUFFIXES else ""
        wanted[source] = Path(*parts, f"photo-{alias(file)}{suffix}" if kinds_in(file) else file)
        if kinds := sorted({kind for part in name.parts for kind in kinds_in(part)}):
            listing.renamed[source] = name, kinds
    names = _distinct(wanted)
    listing.names = {source: names[source] for source in wanted}


def copy_names(wanted: dict[Path, Path]) -> dict[Path, Path]:
    """From the name that each original would like for its copy, to the one that it gets."""
    names = _distinct({source: _with_suffix(source, name) for source, name in wanted.items()})
    return {source: names[source] for source in wanted}


def refuse_own_original(names: dict[Path, Path], out: Path) -> None:
    for source, name in names.items():
        if real_path(source) == real_path(out / name):
            raise PrivlensError(f"{out}: holds the originals. Name another folder for the copies")


def _refuse_originals_among(in_out: list[Path], targets: set[Path]) -> None:
    """The folder for the copies lies within the originals'. A picture in it that is no copy would
    be neither cleaned nor kept from being shared. One at a copy's own path is reported there."""
    for path in in_out:
        if path not in targets:
            raise PrivlensError(
                f"{path}: is in the folder for the copies, but is no copy. Name a folder that "
                "holds no originals"
            )


def _with_suffix(source: Path, name: Path) -> Path:
    """HEIC becomes JPEG."""
    with suppress(UnreadablePhoto), opened(source) as stream:
        is_heic = Image.open(stream, formats=FORMATS).format == "HEIF"
        if is_heic and name.suffix.lower() not in (".jpg", ".jpeg"):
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
