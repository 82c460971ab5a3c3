"""PrivacyAlert (Zhao et al., CC BY 4.0) with the paper's split, in either record's layout."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import Table, unique_rows
from privlens.core.table_files import read_json
from privlens.datasets import archives, coco
from privlens.datasets.base import Context, Dataset, Detection, Listed, Ready
from privlens.images.listing import find_photos
from privlens.settings.datasets import PrivacyAlert, PrivacyAlertPublished

CURATED_RECORD = 15348506
LABELS_ARCHIVE = "curated_imageprivacy_datasets.zip"
DETECTIONS_ARCHIVE = "objects_privacyalert.zip"
SPLIT_SIZES = {"train": 3136, "val": 1864, "test": 1800}
PUBLISHED_NOTE = (
    "These are the authors' published detections. They may differ from those behind the paper's "
    "Table 1: their scores go down to {lowest:.3f}, while the paper's detector cuts at 0.6."
)
Settings = PrivacyAlert | PrivacyAlertPublished
log = logging.getLogger(__name__)


def load(settings: Settings, context: Context) -> Dataset:
    root = _folder(context, settings, settings.source, LABELS_ARCHIVE)
    if curated := _find(root, "labels_splits.csv"):
        photos = list(_curated_labels(context, curated))
    else:
        photos = list(_original_labels(context, root))
    if repeated := [photo for photo, n in Counter(p.id for p in photos).items() if n > 1]:
        raise PrivlensError(f"{root}: the id '{repeated[0]}' is in more than one split")
    note = ""
    sizes = dict(Counter(photo.split for photo in photos if photo.split))
    # The curated list gives the photos that were lost before the paper no split.
    if len(photos) != sum(SPLIT_SIZES.values()) or any(
        n > SPLIT_SIZES[s] for s, n in sizes.items()
    ):
        note = f"These files' splits hold {sizes} photos, not the paper's {SPLIT_SIZES}."
        log.warning("%s: %s", root, note)
    if isinstance(settings, PrivacyAlert):
        photos = _with_places(context, settings, root, photos)
    return Dataset(photos, note, is_privacyalert=True)


def read_detections(
    settings: PrivacyAlertPublished, photos: pd.DataFrame, context: Context
) -> Ready:
    root = _folder(context, settings, settings.detections, DETECTIONS_ARCHIVE)
    files = {path.stem: path for path in root.rglob("*.json")}
    usable = photos.id[photos.lost == ""]
    with_file = [photo for photo in usable if photo in files]
    if not with_file:
        raise PrivlensError(f"{root}: holds no <id>.json for any of PrivacyAlert's photos")
    found = [d for photo in with_file for d in _published(photo, _watch(context, files[photo]))]
    note = PUBLISHED_NOTE.format(lowest=min((d.confidence for d in found), default=1))
    return Ready(found, coco.NAMES, note, frozenset(usable) - set(with_file))


def fetch(settings: Settings, context: Context) -> None:
    """With the photos, so that no later job needs the internet."""
    if isinstance(settings, PrivacyAlertPublished):
        _folder(context, settings, settings.detections, DETECTIONS_ARCHIVE)


def _folder(context: Context, settings: Settings, given: str | None, archive: str) -> Path:
    if given:
        return archives.unpack(context.watch(Path(given).expanduser()))
    timeout = context.timeout_seconds
    return archives.unpack(archives.from_zenodo(settings.zenodo, CURATED_RECORD, archive, timeout))


def _watch(context: Context, path: Path) -> Path:
    """What came out of an archive is covered by the archive's own hash."""
    return path if path.is_relative_to(archives.ARCHIVES) else context.watch(path)


def _find(root: Path, name: str) -> Path | None:
    """By name at any depth. The curated archive has the same names for other datasets too."""
    found = sorted(root.rglob(name))
    ours = [
        p
        for p in found
        if re.search("privacy.?(alert|detection)", str(p.relative_to(root)).lower())
    ]
    siblings = [p for p in found if "curated" in str(p.relative_to(root)).lower()]
    candidates = ours or [path for path in found if path not in siblings]
    if len({path.read_bytes() for path in candidates}) > 1:
        raise PrivlensError(f"{root}: it is unclear which {name} is PrivacyAlert's: {candidates}")
    return candidates[0] if candidates else None


def _curated_labels(context: Context, path: Path) -> Iterator[Listed]:
    # `Original` is the paper's split. `Final` and the folds are others.
    columns = {"id": ["image name"], "label": ["label 2-class"], "split": ["original"]}
    for photo, row in unique_rows(Table(_watch(context, path), columns)).items():
        if row.number("split") not in (0, 1, 2) and row.number("label") != -1:
            row.refuse(f"unknown split code '{row['split']}' in the column Original")
        split = dict(enumerate(SPLIT_SIZES)).get(int(row.number("split")), "")
        if row.number("label") == -1:
            yield Listed(photo, -1, split, lost="lost before the paper")
        else:
            yield Listed(photo, row.label("label"), split)


def _original_labels(context: Context, root: Path) -> Iterator[Listed]:
    for split in SPLIT_SIZES:
        name = f"{split}_with_labels_2classes.csv"
        if not (path := _find(root, name)):
            raise PrivlensError(
                f"{root}: holds neither PrivacyAlert's labels_splits.csv nor {name}"
            )
        rows = Table(_watch(context, path), {"id": ["filename"], "label": ["privacy"]})
        for photo, row in unique_rows(rows).items():
            yield Listed(_flickr_id(photo), row.label("label"), split)


def _with_places(
    context: Context, settings: PrivacyAlert, root: Path, photos: list[Listed]
) -> list[Listed]:
    urls: dict[str, str] = {}
    paths = {}
    if settings.photos:
        folder = context.watch(Path(settings.photos).expanduser())
        paths = {_flickr_id(path.name): str(path) for path in find_photos(folder)}
        if not any(photo.id in paths for photo in photos):
            raise PrivlensError(f"{folder}: holds no photo that is named by a PrivacyAlert id")
    for split in SPLIT_SIZES:
        if path := _find(root, f"{split}_urls.csv"):
            rows = Table(_watch(context, path), {"url": ["urls", "url"]})
            urls |= {_flickr_id(row["url"]): row["url"] for row in rows}
        elif not paths:
            raise PrivlensError(
                f"{root}: {split}_urls.csv is missing. Download the archive of Zenodo record "
                "6406870 and set the dataset's 'source' to it"
            )
    return [p._replace(path=paths.get(p.id, ""), url=urls.get(p.id, "")) for p in photos]


def _flickr_id(name: str) -> str:
    """From `<id>`, `<id>.jpg` or a URL that ends in `<id>_<secret>_c.jpg`."""
    return re.split(r"[_.]", name.rpartition("/")[2])[0]


def _published(photo: str, path: Path) -> Iterator[Detection]:
    content = read_json(path)
    try:
        if content["categories"] == [len(coco.NAMES)]:
            return  # an older way to write "nothing found"
        lists = content["categories"], content["confidence"], content["bboxes"]
        for category, confidence, box in zip(*lists, strict=True):
            if category not in range(len(coco.NAMES)) or not 0 <= confidence <= 1:
                raise ValueError(f"category {category} with confidence {confidence}")
            yield Detection(photo, coco.NAMES[int(category)], confidence, *box)
    except (KeyError, TypeError, ValueError) as error:
        raise PrivlensError(f"{path}: not one of the published detection files: {error}") from error
