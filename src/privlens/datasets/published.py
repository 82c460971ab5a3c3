"""The authors' curated datasets, from their published detections and scenes, with no photos."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.progress import progress
from privlens.core.spreadsheets import Table, fold
from privlens.core.table_files import read_json
from privlens.datasets import coco, curated, privacyalert
from privlens.datasets.base import Context, Dataset, Ready, manifest_of
from privlens.datasets.exports.authors_json import IS_DAMAGED, photos_of_files, read_authors_files
from privlens.datasets.privacyalert_tags import with_tags
from privlens.settings.datasets import Published

NOTE = (
    "These are the authors' published detections. They may differ from those behind the paper's "
    "Table 1: their scores go down to {lowest:.3f}, while the paper's detector cuts at 0.6."
)
IPD_SOURCES = "ipd_imgs_curated.json"


def load(settings: Published, context: Context) -> Dataset:
    which = curated.BY_KIND[settings.kind]
    root = curated.folder_of(curated.LABELS_ARCHIVE, settings.source, settings, context)
    if which == curated.PRIVACYALERT and fold(settings.split_column or "original") == "original":
        dataset = privacyalert.with_the_papers_split(root, context)
    else:
        labels = curated.watched(context, _required(root, curated.LABELS, which))
        dataset = Dataset(curated.read_labels(labels, which.private_value, settings.split_column))
    if settings.kind == "ipd_published" and "source" in settings.subgroups:
        sources = _sources(curated.watched(context, _required(root, IPD_SOURCES, which)))
        values = [sources.get(Path(photo.id).stem, "") for photo in dataset.photos]
        if not any(values):
            raise PrivlensError(f"{root}: {IPD_SOURCES} names none of the photos that are labelled")
        dataset = replace(dataset, subgroups={"source": values})
    dataset = with_tags(dataset, root, settings, context)
    return _with_scenes(dataset, settings, context) if settings.scenes else dataset


def read_detections(settings: Published, photos: pd.DataFrame, context: Context) -> Ready:
    root, files = _files("objects", ".json", settings.detections, settings, context)
    watch = partial(curated.watched, context)
    export = read_authors_files(root, files, manifest_of(photos, settings), watch, IS_DAMAGED)
    if not any(export.photos):
        raise PrivlensError(f"{root}: holds no <id>.json for any of the dataset's photos")
    note = NOTE.format(lowest=min((box.confidence for box in export.detections), default=1))
    if settings.kind != "privacyalert_published":  # the paper has no table for the others
        note = "These are the authors' published detections."
    return Ready(export.detections, coco.NAMES, note, frozenset(photos.id) - set(export.photos))


def fetch(settings: Published, context: Context) -> None:
    """With the photos, so that no later job needs the internet."""
    _folders("objects", settings.detections, settings, context)


def _required(root: Path, name: str, which: curated.Curated) -> Path:
    if not (path := curated.find(root, name, which)):
        raise PrivlensError(f"{root}: holds no {name} of {which.title}")
    return path


def _folders(content: str, given: str | None, settings: Published, context: Context) -> set[Path]:
    names = curated.BY_KIND[settings.kind].archives
    return {curated.folder_of(f"{content}_{n}.zip", given, settings, context) for n in names}


def _files(
    content: str, suffix: str, given: str | None, settings: Published, context: Context
) -> tuple[Path, list[Path]]:
    """Of the `objects` or the `scenes`, with a folder by which messages name them."""
    folders = _folders(content, given, settings, context)
    # A folder of the user's may hold the other datasets too, and they share photos.
    others = {n.lower() for d in curated.BY_KIND.values() for n in d.archives}
    others -= {name.lower() for name in curated.BY_KIND[settings.kind].archives}
    files = [
        path
        for folder in folders
        for path in folder.rglob(f"*{suffix}")
        if others.isdisjoint(part.lower() for part in path.relative_to(folder).parts)
    ]
    return min(folders), files


def _sources(path: Path) -> dict[str, str]:
    """Whether each of IPD's photos is PicAlert's or VISPR's."""
    try:
        entries = read_json(path)["annotations"]
        return {Path(entry["image"]).stem: str(entry["dataset"]) for entry in entries}
    except (KeyError, TypeError) as error:
        raise PrivlensError(f"{path}: not IPD's list of photos ({error!r})") from error


def _with_scenes(dataset: Dataset, settings: Published, context: Context) -> Dataset:
    given = settings.scenes if isinstance(settings.scenes, str) else None
    root, paths = _files("scenes", ".csv", given, settings, context)
    manifest = manifest_of(pd.DataFrame(dataset.photos), settings)
    joined = photos_of_files(root, paths, manifest, IS_DAMAGED)
    files = {photo: path for path, photo in joined.items() if photo}
    if not files:
        raise PrivlensError(f"{root}: holds no <id>.csv for any of the dataset's photos")
    names: list[str] = []
    scores = []
    for path in progress("scenes", [*files.values()]):
        table = Table(curated.watched(context, path), {"scene": ["scene"], "conf": ["conf"]})
        own = {row["scene"]: row.number("conf") for row in table}
        names = names or sorted(own)
        if own.keys() != set(names):
            raise PrivlensError(f"{path}: its scenes are not those of the other files")
        scores.append(np.array([own[name] for name in names], np.float32))
    features = pd.DataFrame(np.stack(scores), columns=[f"scene {name}" for name in names])
    ids = pd.Series([*files], name="id")
    return replace(dataset, features=pd.concat([ids, features], axis=1))
