"""A user's own dataset: a manifest, or a folder with private/ and public/ inside."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from privlens.datasets.base import Dataset, Listed, Ready
from privlens.datasets.detection_files import read_detection_files
from privlens.errors import PrivlensError
from privlens.photos import find_photos
from privlens.pipeline.job import Job
from privlens.settings.sections import OwnDataset
from privlens.spreadsheets import read_rows, unique_rows


def load(job: Job, settings: OwnDataset) -> Dataset:
    if settings.folder is not None:
        return Dataset(_read_folder(job, Path(settings.folder).expanduser()))
    assert settings.manifest is not None
    manifest = job.watch(Path(settings.manifest).expanduser())
    return Dataset(read_manifest(manifest, settings.private_value, not settings.detections))


def read_detections(job: Job, settings: OwnDataset, photos: pd.DataFrame) -> Ready:
    assert settings.detections is not None
    return read_detection_files(job, Path(settings.detections).expanduser(), photos)


def read_manifest(
    manifest: Path, private_value: int = 1, needs_photos: bool = True
) -> list[Listed]:
    required = {"id": ["id"], "label": ["label"]}
    optional = {"split": ["split"], "path": ["path"], "url": ["url"]}
    rows = unique_rows(read_rows(manifest, required, optional))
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
    return photos


def _read_folder(job: Job, folder: Path) -> list[Listed]:
    photos = []
    for label, name in enumerate(("public", "private")):
        found = [
            Listed(_folder_id(path.relative_to(folder)), label, path=str(path))
            for inner in sorted(folder.glob("*"))
            if inner.name.lower() == name and inner.is_dir()
            for path in find_photos(job.watch(inner))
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
