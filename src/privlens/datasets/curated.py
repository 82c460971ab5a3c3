"""The layout in which the paper's authors keep PrivacyAlert, PicAlert, VISPR and IPD on Zenodo."""

import re
from pathlib import Path
from typing import NamedTuple

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.spreadsheets import Table, fold, unique_rows
from privlens.datasets import archives
from privlens.datasets.base import Context, Listed
from privlens.settings.datasets import FromZenodo

RECORD = 15348506
LABELS_ARCHIVE = "curated_imageprivacy_datasets.zip"
LABELS = "labels_splits.csv"
COLUMNS = {"id": ["image name"], "label": ["label 2-class"]}
SPLIT_CODES: dict[float, str] = {0: "train", 1: "val", 2: "test"}
# The paper's split, which only PrivacyAlert has, and that of the authors' published results.
USUAL_SPLITS = ["original", "fold 0"]


class Curated(NamedTuple):
    title: str
    folder: str  # a pattern for its folder's name
    private_value: int
    archives: tuple[str, ...]  # of objects_<name>.zip and scenes_<name>.zip


PRIVACYALERT = Curated("PrivacyAlert", "privacy.?(alert|detection)", 1, ("privacyalert",))
BY_KIND = {
    "privacyalert_published": PRIVACYALERT,
    "picalert_published": Curated("PicAlert", "picalert", 1, ("picalert",)),
    "vispr_published": Curated("VISPR", "vispr", 1, ("VISPR",)),
    "ipd_published": Curated("IPD", "ipd", 0, ("picalert", "VISPR")),
}


def folder_of(archive: str, given: str | None, settings: FromZenodo, context: Context) -> Path:
    """An archive of the record, unpacked, unless the user has `given` one or a folder."""
    if given:
        return archives.unpack(context.watch(Path(given).expanduser()))
    timeout = context.timeout_seconds
    return archives.unpack(archives.from_zenodo(settings.zenodo, RECORD, archive, timeout))


def watched(context: Context, path: Path) -> Path:
    """What came out of an archive is covered by the archive's own hash."""
    return path if path.is_relative_to(archives.ARCHIVES) else context.watch(path)


def find(root: Path, name: str, dataset: Curated) -> Path | None:
    """By name at any depth. The archive has the same names for the other datasets too."""
    found = {path: path.relative_to(root).parent.as_posix().lower() for path in root.rglob(name)}
    ours = [path for path, folder in found.items() if re.search(dataset.folder, folder)]
    candidates = sorted(ours or (path for path, folder in found.items() if "curated" not in folder))
    if len({path.read_bytes() for path in candidates}) > 1:
        raise PrivlensError(
            f"{root}: it is unclear which {name} is {dataset.title}'s: {candidates}"
        )
    return candidates[0] if candidates else None


def read_labels(path: Path, private_value: int, split_column: str | None = None) -> list[Listed]:
    table, photos = Table(path, COLUMNS), []
    table.add_columns({"split": [fold(split_column)] if split_column else USUAL_SPLITS})
    if "split" not in table.columns:
        wanted = split_column or "Fold 0"
        table.refuse(f"no column '{wanted}' for the splits; {suggestion(wanted, table.as_written)}")
    for photo, row in unique_rows(table).items():
        split = SPLIT_CODES.get(row.number("split"), "")
        if row.number("label") == -1:
            photos.append(Listed(photo, -1, split, lost="lost before the paper"))
        elif split:
            photos.append(Listed(photo, row.label("label", private_value), split))
        else:
            row.refuse(f"unknown split code '{row['split']}' in '{table.columns['split']}'")
    return photos
