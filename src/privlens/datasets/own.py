"""A user's own dataset: a manifest, or a folder with private/ and public/ inside."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch
from privlens.core.spreadsheets import Table, fold
from privlens.datasets import curated
from privlens.datasets.base import Context, Dataset, Listed, Ready, manifest_of
from privlens.datasets.detection_files import read_detection_files
from privlens.datasets.manifest import read_manifest
from privlens.images.listing import find_photos
from privlens.settings.datasets import OwnDataset


def load(settings: OwnDataset, context: Context) -> Dataset:
    if settings.folder is not None:
        return Dataset(_read_folder(Path(settings.folder).expanduser(), context.watch))
    assert settings.manifest is not None
    manifest = context.watch(Path(settings.manifest).expanduser())
    if _is_curated(manifest, settings):
        return _read_curated(manifest, settings)
    return read_manifest(
        manifest,
        settings.private_value,
        not settings.has_ready_detections,
        settings.votes,
        settings.subgroups,
        label_column=settings.label_column,
        split_column=settings.split_column,
        tags_column=settings.tags,
    )


def read_detections(settings: OwnDataset, photos: pd.DataFrame, context: Context) -> Ready:
    if settings.detections is None:  # it has only tags, or features of the user's own
        return Ready([], [])
    path = Path(settings.detections).expanduser()
    manifest = manifest_of(photos, settings)
    return read_detection_files(
        path, manifest, settings.numbering, settings.box_origin, settings.box_units, context.watch
    )


def _is_curated(manifest: Path, settings: OwnDataset) -> bool:
    """Whether it is a labels_splits.csv of the paper's authors."""
    labels = {"label": [fold(settings.label_column or "label"), *curated.COLUMNS["label"]]}
    table = Table(manifest, labels)
    return [table.columns["label"]] == curated.COLUMNS["label"] and "image name" in table.headings


def _read_curated(manifest: Path, settings: OwnDataset) -> Dataset:
    if "private_value" not in settings.model_fields_set:
        raise PrivlensError(
            f"{manifest}: which number means private? It is 0 in IPD, and 1 in PrivacyAlert, "
            "PicAlert and VISPR. Set the dataset's 'private_value'"
        )
    if settings.tags:
        raise PrivlensError(
            f"{manifest}: has no tags. `privacyalert_published` reads PrivacyAlert's"
        )
    if not settings.has_ready_detections:
        raise PrivlensError(f"{manifest}: names no photos. Set the dataset's 'detections'")
    return Dataset(curated.read_labels(manifest, settings.private_value, settings.split_column))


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
