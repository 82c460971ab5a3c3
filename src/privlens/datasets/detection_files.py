"""Users' ready detections: a table, or the files of COCO, YOLO, Pascal VOC, CVAT or the paper.

What a file leaves open is refused, or is assumed and then said in the report.
"""

from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, unwatched, walk
from privlens.core.spreadsheets import refuse_garbled_ids
from privlens.datasets import coco
from privlens.datasets.base import Export, Ready
from privlens.datasets.box_units import without_repeats
from privlens.datasets.detection_table import read_detection_table
from privlens.datasets.exports.authors_json import is_authors_file, read_authors_files
from privlens.datasets.exports.coco_json import read_coco
from privlens.datasets.exports.xml_boxes import read_xml
from privlens.datasets.exports.yolo_text import read_yolo


def read_detection_files(
    path: Path,
    photos: pd.DataFrame,
    numbering: str | None = None,
    box_origin: str | None = None,
    box_units: str | None = None,
    watch: Watch = unwatched,
) -> Ready:
    """`photos` has the columns id and path."""
    if watch(path).is_dir():
        files = list(walk(path, housekeeping=False))
        export = read_xml([file for file in files if file.suffix.lower() == ".xml"], photos, watch)
        jsons = [file for file in files if file.suffix.lower() == ".json"]
        if not export.entries and jsons and is_authors_file(jsons[0]):
            export = read_authors_files(jsons, photos.id, watch)
        if not export.entries:
            export = read_yolo(path, files, photos, watch)
    elif path.suffix.lower() == ".xml":
        export = read_xml([path], photos, watch)
    elif path.suffix.lower() == ".json":
        export = read_coco(path, photos, numbering, box_units)
    else:
        export = read_detection_table(path, photos, box_origin, box_units)
    return as_ready(path, export, set(photos.id))


def as_ready(source: Path | str, export: Export, listed: set[str]) -> Ready:
    notes, unlisted = [*export.notes], export.entries - listed
    refuse_garbled_ids(source, unlisted, listed - export.entries)
    kept = [detection for detection in export.detections if detection.id in listed]
    if not kept:
        raise PrivlensError(f"{source}: no detection belongs to a listed photo. Do the ids agree?")
    if unlisted:
        notes.append(f"The detections of {len(unlisted):,} photos that are not listed are ignored.")
    once = without_repeats(kept)
    if repeats := len(kept) - len(once):
        notes.append(f"{repeats:,} boxes repeat another exactly and are counted once.")
    names = {detection.category for detection in kept}
    categories = coco.NAMES if names <= set(coco.NAMES) else sorted(names)
    return Ready(
        once, categories, " ".join(filter(None, notes)), frozenset(listed - export.entries)
    )
