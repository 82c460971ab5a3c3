"""A user's own dataset: a manifest, or a folder with private/ and public/ inside."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch
from privlens.core.spreadsheets import Table, unique_rows
from privlens.datasets.base import MAX_PHOTOS, Context, Dataset, Listed, Ready
from privlens.datasets.detection_files import read_detection_files
from privlens.images.finding import find_photos
from privlens.settings.datasets import OwnDataset

REQUIRED = {"id": ["id"], "label": ["label"]}
OPTIONAL = {"split": ["split"], "path": ["path"], "url": ["url"]}


def load(settings: OwnDataset, context: Context) -> Dataset:
    if settings.folder is not None:
        return Dataset(_read_folder(Path(settings.folder).expanduser(), context.watch))
    assert settings.manifest is not None
    manifest = context.watch(Path(settings.manifest).expanduser())
    return read_manifest(manifest, settings.private_value, not settings.has_ready_detections)


def read_detections(settings: OwnDataset, photos: pd.DataFrame, context: Context) -> Ready:
    assert settings.detections is not None
    path = Path(settings.detections).expanduser()
    return read_detection_files(
        path, photos, settings.numbering, settings.box_origin, context.watch
    )


def read_manifest(
    source: Path | pd.DataFrame, private_value: int = 1, needs_photos: bool = True, name: str = ""
) -> Dataset:
    """From a file, or from a DataFrame that messages call `name`."""
    table = Table(source, REQUIRED, OPTIONAL, name)
    table.require_at_most(MAX_PHOTOS)
    manifest = table.path
    rows = unique_rows(table)
    has_splits = any(row["split"] for row in rows.values())
    if needs_photos and not any(row["path"] or row["url"] for row in rows.values()):
        raise PrivlensError(
            f"{manifest}: no row has a 'path' or a 'url'. Add one of those columns, "
            "or set the dataset's 'detections'"
        )
    photos = [
        Listed(
            photo_id,
            row.label("label", private_value),
            row.split() if has_splits else "",
            str(manifest.parent / row["path"].replace("\\", "/")) if row["path"] else "",
            row["url"],
        )
        for photo_id, row in rows.items()
    ]
    for split in sorted({photo.split for photo in photos}):
        members = [photo for photo in photos if photo.split == split]
        if len({photo.label for photo in members}) == 1:
            which = f"the '{split}' split, which starts here," if split else "the manifest"
            only = "private" if members[0].label else "public"
            rows[members[0].id].refuse(f"{which} has only one class: every photo is {only}")
    return Dataset(photos)


def _read_folder(folder: Path, watch: Watch) -> list[Listed]:
    photos = []
    for label, name in enumerate(("public", "private")):
        found = [
            Listed(_folder_id(path.relative_to(folder)), label, path=str(path))
            for inner in sorted(folder.glob("*"))
            if inner.name.lower() == name and inner.is_dir()
            for path in find_photos(watch(inner))
        ]
        if not found:
            raise PrivlensError(f"{folder}: there is no '{name}' folder with photos in it")
        photos += found
    return photos


def _folder_id(path: Path) -> str:
    try:
        path.as_posix().encode()
    except UnicodeEncodeError:
        raise PrivlensError(
            f"{os.fsencode(path)!r}: rename this file; its name is not UTF-8"
        ) from None
    return unicodedata.normalize("NFC", path.as_posix())
