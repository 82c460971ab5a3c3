"""The one way in which a user's file meets the manifest: detections, features and predictions.

A join is one to one and complete, or it stops and names the setting that says what is meant.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from privlens.core.errors import PrivlensError
from privlens.core.photo_names import lookup, resemblance
from privlens.core.spreadsheets import Table, refuse_garbled_ids

MatchBy = Literal["id", "path", "name"]
# A file's name, the manifest's id, or one that may be either, as COCO's `image_id` is.
NameKind = Literal["file", "either", "id"]
# The headings under which a table may name a photo, the most exact first.
HEADINGS: dict[str, NameKind] = {
    **dict.fromkeys(["path", "file path", "image path", "file name", "filename", "file"], "file"),
    **dict.fromkeys(["image name", "image", "image id", "photo"], "either"),
    **dict.fromkeys(["photo id", "photoid", "id"], "id"),
}
# For each entry, the photos that it may mean.
Reading = list[Collection[str]]


class Names(NamedTuple):
    """What a file calls its entries' photos. It may offer several such lists."""

    kind: NameKind
    values: Sequence[str]


@dataclass(frozen=True)
class Manifest:
    paths: Mapping[str, str]  # by id; empty for a photo without one
    needed: Collection[str] = ()  # the photos that must have an entry
    match_by: MatchBy | None = None
    setting: str = "`match_by`"  # as messages call it

    def join(
        self, source: Path | str, offered: Sequence[Names], places: Sequence[str], if_absent: str
    ) -> list[str]:
        """Each entry's photo, or "" for one that is not listed.

        `offered` starts with the most exact names. `places` says where each entry stands in the
        `source`, and `if_absent` what to do about photos that have none.
        """
        names, reading = self._best_reading(source, offered)
        entry_of: dict[str, int] = {}
        for entry, photos in enumerate(reading):
            if len(photos) > 1:
                raise PrivlensError(
                    f"{source}, {places[entry]}: '{names[entry]}' could be any of "
                    f"{sorted(photos)[:5]}. Give its folder and suffix too, or the manifest's id"
                )
            for photo in photos:
                if (first := entry_of.setdefault(photo, entry)) != entry:
                    raise PrivlensError(
                        f"{source}: {places[first]} and {places[entry]} are both for the photo "
                        f"'{photo}'. Keep one run of the tool, and no augmented copies"
                    )
        unlisted = [entry for entry, photos in enumerate(reading) if not photos]
        absent = [photo for photo in self.paths if photo not in entry_of]
        self._refuse_near_misses(source, offered, unlisted, absent)
        if lacking := [photo for photo in self.needed if photo not in entry_of]:
            surplus = f" It has '{names[unlisted[0]]}', which is not listed." if unlisted else ""
            raise PrivlensError(
                f"{source}: {len(lacking):,} of {len(self.needed):,} photos have no entry, such as "
                f"'{lacking[0]}'.{surplus} {if_absent}"
            )
        return [min(photos, default="") for photos in reading]

    def _best_reading(
        self, source: Path | str, offered: Sequence[Names]
    ) -> tuple[Sequence[str], Reading]:
        """The most exact that finds any photo, or a later one that agrees and settles more."""
        best: tuple[Sequence[str], Reading] | None = None
        for names in offered:
            readings = [reading for reading in self._readings(names) if any(reading)]
            if best is None and names.kind == "either" and len(readings) == 2:
                self._refuse_two_meanings(source, names.values, *readings)
            for reading in readings:
                if best is None or _settles_more(reading, best[1]):
                    best = names.values, reading
            if best and all(len(photos) == 1 for photos in best[1]):
                break
        return best or (offered[0].values, [() for _ in offered[0].values])

    def _readings(self, names: Names) -> Iterator[Reading]:
        columns = {"id": {photo: photo for photo in self.paths}}
        if any(self.paths.values()):
            columns["path"] = {photo: path or photo for photo, path in self.paths.items()}
        order = ["path", "id"] if names.kind == "file" else ["id", "path"]
        for column in order:
            if column in columns and self.match_by in (None, "name", column):
                yield lookup(names.values, columns[column], self.match_by == "name")

    def _refuse_two_meanings(
        self, source: Path | str, names: Sequence[str], by_id: Reading, by_path: Reading
    ) -> None:
        for name, first, second in zip(names, by_id, by_path, strict=True):
            if first and second and set(first).isdisjoint(second):
                raise PrivlensError(
                    f"{source}: '{name}' is the id of one photo, and the file name of the photo "
                    f"'{min(second)}'. Set {self.setting} to id or path"
                )

    def _refuse_near_misses(
        self, source: Path | str, offered: Sequence[Names], unlisted: list[int], absent: list[str]
    ) -> None:
        """An entry without a photo must not look like a photo without an entry."""
        left = [names.values[entry] for entry in unlisted for names in offered]
        if not left:
            return
        refuse_garbled_ids(source, left, absent)
        alike = defaultdict(list)
        for photo in absent:
            for name in filter(None, (photo, self.paths[photo])):
                alike[resemblance(name)].append((photo, name))
        for name in filter(None, left):
            for photo, other in alike.get(resemblance(name), ()):
                start = f"{source}: '{name}' is not listed, and '{other}' has no entry."
                if name.isdecimal() and other.isdecimal() and len(name) == len(other) > 15:
                    raise PrivlensError(
                        f"{start} A spreadsheet keeps only 15 digits of a number. Import the "
                        "original again with the id column as text"
                    )
                if self.match_by is None:
                    raise PrivlensError(
                        f"{start} If both are the photo '{photo}', set {self.setting} to name, "
                        "which ignores folders and suffixes. If they differ, set it to the "
                        "manifest's column that the file means: id or path"
                    )


def name_columns(table: Table) -> dict[str, NameKind]:
    """Adds the columns that may name a row's photo, each under its own heading."""
    kinds = {heading: kind for heading, kind in HEADINGS.items() if heading in table.headings}
    table.add_columns({heading: [heading] for heading in kinds})
    return kinds


def _settles_more(reading: Reading, other: Reading) -> bool:
    agrees = all(
        ours and set(ours) <= set(theirs)
        for ours, theirs in zip(reading, other, strict=True)
        if theirs
    )
    return agrees and _settled(reading) > _settled(other)


def _settled(reading: Reading) -> int:
    return sum(len(photos) == 1 for photos in reading)
