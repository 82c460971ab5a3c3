"""PrivacyAlert (Zhao et al., CC BY 4.0) with the paper's split, in either record's layout."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import Table, unique_rows
from privlens.datasets import curated
from privlens.datasets.base import Context, Dataset, Listed
from privlens.datasets.curated import PRIVACYALERT, find, watched
from privlens.datasets.privacyalert_tags import with_tags
from privlens.images.listing import find_photos
from privlens.settings.datasets import PrivacyAlert

SPLIT_SIZES = {"train": 3136, "val": 1864, "test": 1800}
log = logging.getLogger(__name__)


def load(settings: PrivacyAlert, context: Context) -> Dataset:
    root = curated.folder_of(curated.LABELS_ARCHIVE, settings.source, settings, context)
    dataset = with_tags(with_the_papers_split(root, context), root, settings, context)
    return replace(dataset, photos=_with_places(context, settings, root, dataset.photos))


def with_the_papers_split(root: Path, context: Context) -> Dataset:
    if labels := find(root, curated.LABELS, PRIVACYALERT):
        photos = curated.read_labels(watched(context, labels), 1, "Original")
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
    return Dataset(photos, note, is_privacyalert=True)


def _original_labels(context: Context, root: Path) -> Iterator[Listed]:
    for split in SPLIT_SIZES:
        name = f"{split}_with_labels_2classes.csv"
        if not (path := find(root, name, PRIVACYALERT)):
            raise PrivlensError(
                f"{root}: holds neither PrivacyAlert's labels_splits.csv nor {name}"
            )
        rows = Table(watched(context, path), {"id": ["filename"], "label": ["privacy"]})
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
        if path := find(root, f"{split}_urls.csv", PRIVACYALERT):
            rows = Table(watched(context, path), {"url": ["urls", "url"]})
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
