"""Users' ready detections: a table, a COCO results JSON or a folder of YOLO text files.

What a file leaves open is refused, or is assumed and then said in the report.
"""

import logging
import math
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, unwatched
from privlens.datasets import coco
from privlens.datasets.base import Detection, Ready
from privlens.datasets.detection_table import read_detection_table
from privlens.datasets.detector_exports import read_coco_results, read_yolo_folder

log = logging.getLogger(__name__)


def read_detection_files(
    path: Path,
    photos: pd.DataFrame,
    numbering: str | None = None,
    box_origin: str | None = None,
    watch: Watch = unwatched,
) -> Ready:
    """`photos` has the columns id and path."""
    if watch(path).is_dir():
        found, note = read_yolo_folder(path, photos, watch)
    elif path.suffix.lower() == ".json":
        found, note = read_coco_results(path, photos, numbering)
    else:
        found, note = read_detection_table(path, photos, box_origin)
    return as_ready(path, found, set(photos.id), note)


def as_ready(source: Path | str, found: list[Detection], listed: set[str], note: str) -> Ready:
    kept = [detection for detection in found if detection.id in listed]
    if not kept:
        raise PrivlensError(f"{source}: no detection belongs to a listed photo. Do the ids agree?")
    if note:
        log.warning("%s: %s", source, note)
    if unlisted := {detection.id for detection in found} - listed:
        log.warning(
            "%s: ignored %d unlisted ids, such as '%s'", source, len(unlisted), min(unlisted)
        )
    # No detector finds the same box twice, but one that runs twice may append to its output.
    once = [*{n if math.isnan(d.left) else d: d for n, d in enumerate(kept)}.values()]
    notes = [note]
    if repeats := len(kept) - len(once):
        notes.append(f"{repeats:,} boxes repeat another exactly and are counted once.")
    if empty := len(listed - {detection.id for detection in kept}):
        notes.append(f"{empty:,} photos have no detections in the given file and count as empty.")
    names = {detection.category for detection in kept}
    categories = coco.NAMES if names <= set(coco.NAMES) else sorted(names)
    return Ready(once, categories, " ".join(filter(None, notes)))
