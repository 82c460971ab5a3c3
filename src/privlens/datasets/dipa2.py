"""DIPA2 (Xu et al., CC BY 4.0). Its annotators judged objects; the label per photo is our rule."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, unwatched
from privlens.core.spreadsheets import Table
from privlens.core.table_files import read_json
from privlens.datasets.base import Context, Dataset, Flagged, Listed
from privlens.datasets.dipa2_archive import in_results_part, unpacked
from privlens.settings.datasets import Dipa2Dataset

NOTE = (
    "DIPA2 (Xu et al.) has no label per photo. By privlens's own rule, a photo is private when at "
    "least half of its annotators flagged an object that they would not share beyond "
    "close relations."
)
# In `sharingOwner`: regular relationships, acquaintances, the public, a broadcast.
WIDE_AUDIENCES = slice(2, 6)


def load(settings: Dipa2Dataset, context: Context) -> Dataset:
    # What came out of the archive has been checked, and a clone may unpack it anew.
    watch: Watch = context.watch if _own_root(settings) else unwatched
    root = _own_root(settings) or unpacked(settings, context.timeout_seconds)
    index = root / "img_annotation_map.json"
    if not index.is_file():
        raise PrivlensError(
            f"{index}: not found. Set the dataset's 'root' to DIPA2's folder, "
            "or to null to download it"
        )
    present = {path.stem for path in watch(root / "images").glob("*.jpg")}
    if settings.part == "results":
        present = set(filter(in_results_part, present))
    photos = []
    for photo, platforms in read_json(watch(index)).items():
        if photo in present:
            votes = [
                _keeps_something_close(watch(root / "annotations" / platform / "labels" / name))
                for platform, names in platforms.items()
                for name in names
            ]
            label = int(bool(votes) and 2 * sum(votes) >= len(votes))
            photos.append(Listed(photo, label, path=str(root / "images" / f"{photo}.jpg")))
    if not photos:
        raise PrivlensError(f"{root / 'images'}: holds none of DIPA2's photos")
    flagged = {box for box in _flagged(watch(root / "annotations.csv")) if box.id in present}
    return Dataset(photos, NOTE, flagged=sorted(flagged))


def make_photos(settings: Dipa2Dataset, context: Context) -> None:
    if not _own_root(settings):
        unpacked(settings, context.timeout_seconds)


def _own_root(settings: Dipa2Dataset) -> Path | None:
    return Path(settings.root).expanduser() if settings.root else None


def _keeps_something_close(path: Path) -> bool:
    answers = read_json(path)
    try:
        flagged: list[Any] = [
            a for a in answers["defaultAnnotation"].values() if not a["ifNoPrivacy"]
        ]
        flagged += answers["manualAnnotation"].values()
        return any(not any(entry["sharingOwner"][WIDE_AUDIENCES]) for entry in flagged)
    except (KeyError, TypeError, AttributeError) as error:
        raise PrivlensError(f"{path}: not a DIPA2 annotation ({error!r})") from error


def _flagged(path: Path) -> Iterator[Flagged]:
    columns = {name: [name] for name in ("imagepath", "dipacategory", "bbox", "width", "height")}
    for row in Table(path, columns):
        photo, kind = Path(row["imagepath"]).stem, row["dipacategory"]
        across, down = row.number("width"), row.number("height")
        try:
            for left, top, width, height in json.loads(row["bbox"]):
                yield Flagged(photo, kind, left / across, top / down, width / across, height / down)
        except (ValueError, TypeError, ZeroDivisionError):
            row.refuse(f"bbox '{row['bbox']}' is not a list of boxes")
