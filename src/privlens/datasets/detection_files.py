"""Users' ready detections: a table, or the files of COCO, YOLO, Pascal VOC, CVAT or the paper."""

from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, unwatched, walk
from privlens.core.joining import Manifest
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
    manifest: Manifest,
    numbering: str | None = None,
    box_origin: str | None = None,
    box_units: str | None = None,
    watch: Watch = unwatched,
) -> Ready:
    if watch(path).is_dir():
        export = _read_folder(path, manifest, numbering, watch)
    elif path.suffix.lower() == ".xml":
        export = read_xml(path, [path], manifest, watch) or Export([], [], [])
    elif path.suffix.lower() == ".json":
        export = read_coco(path, manifest, numbering, box_units)
    else:
        export = read_detection_table(path, manifest, box_origin, box_units)
    return as_ready(path, export, manifest)


def _read_folder(folder: Path, manifest: Manifest, numbering: str | None, watch: Watch) -> Export:
    files = list(walk(folder, housekeeping=False))
    xmls = [file for file in files if file.suffix.lower() == ".xml"]
    if export := read_xml(folder, xmls, manifest, watch):
        return export
    jsons = [file for file in files if file.suffix.lower() == ".json"]
    if jsons and is_authors_file(jsons[0]):
        return read_authors_files(folder, jsons, manifest, watch)
    return read_yolo(folder, files, manifest, numbering, watch)


def as_ready(source: Path | str, export: Export, manifest: Manifest) -> Ready:
    if not export.detections:
        raise PrivlensError(f"{source}: no detection belongs to a listed photo. Do the ids agree?")
    notes = [*export.notes]
    if unlisted := export.photos.count(""):
        notes.append(f"The detections of {unlisted:,} photos that are not listed are ignored.")
    once = without_repeats(export.detections)
    if repeats := len(export.detections) - len(once):
        notes.append(f"{repeats:,} boxes repeat another exactly and are counted once.")
    names = {detection.category for detection in once}
    categories = coco.NAMES if names <= set(coco.NAMES) else sorted(names)
    without_entry = frozenset(manifest.paths) - set(export.photos)
    note = " ".join(filter(None, notes))
    return Ready(once, categories, note, without_entry, export.nominal_size)
