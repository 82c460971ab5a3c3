"""COCO's two files: results, which are a list of boxes, and annotations, which name their ids."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import fold
from privlens.core.table_files import read_json
from privlens.datasets import coco
from privlens.datasets.base import Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE, in_pixels
from privlens.datasets.exports.matching import Matcher

NUMBERINGS = {
    "coco": ("COCO's own, 1 to 90 with gaps", coco.BY_SPARSE_ID),
    "from_1": ("COCO's 80 categories from 1 to 80", dict(enumerate(coco.NAMES, 1))),
    "from_0": ("COCO's 80 categories from 0 to 79", dict(enumerate(coco.NAMES))),
}
SET_NUMBERING = f"Set the dataset's 'numbering' to {', '.join(NUMBERINGS)}"


def read_coco(path: Path, photos: pd.DataFrame, numbering: str | None, units: str | None) -> Export:
    content, matcher = read_json(path), Matcher(photos)
    try:
        if isinstance(content, list):
            boxes, files = content, {}
            words, names = _numbering(path, {box["category_id"] for box in boxes}, numbering)
        else:
            boxes, words = content["annotations"], "that of the file"
            files = {str(image["id"]): image["file_name"] for image in content["images"]}
            names = {each["id"]: fold(each["name"]) for each in content["categories"]}
    except (KeyError, TypeError) as error:
        raise PrivlensError(
            f"{path}: expected COCO results, a list in which each box has an image_id, a "
            "category_id and a bbox, or COCO annotations"
        ) from error
    found = []
    for number, box in enumerate(boxes, start=1):
        image, category, confidence, place = _checked(box, f"{path}, entry {number}", names, words)
        photo = matcher.find(str(files.get(image, image)), f"{path}, entry {number}")
        found.append(Detection(photo, category, confidence, *place))
    entries = {d.id for d in found} | {
        matcher.find(str(name), str(path)) for name in files.values()
    }
    found, note = in_pixels(found, matcher.paths, units)
    notes = [note] if files else [f"The numbering of category_id is {words}.", note]
    if any("score" not in box for box in boxes):
        notes.append(NO_CONFIDENCE)
    return Export(found, entries, notes)


def _numbering(path: Path, used: set[int], stated: str | None) -> tuple[str, dict[int, str]]:
    fitting = [name for name, (_, names) in NUMBERINGS.items() if used <= names.keys()]
    if stated is None and used and len(fitting) > 1:
        number = max(used)
        meanings = (f"'{NUMBERINGS[name][1][number]}' by {name}" for name in fitting)
        raise PrivlensError(
            f"{path}: its category_id fit more than one numbering: {number} is "
            f"{', '.join(meanings)}. {SET_NUMBERING}"
        )
    return NUMBERINGS[stated or next(iter(fitting), "coco")]


def _checked(
    entry: Any, where: str, names: dict[int, str], numbering: str
) -> tuple[str, str, float, list[float]]:
    try:
        image, category = str(entry["image_id"]), entry["category_id"]
        left, top, width, height = box = [float(value) for value in entry["bbox"]]
        score, is_named = float(entry.get("score", 1)), category in names
    except (KeyError, TypeError, ValueError) as error:
        raise PrivlensError(f"{where}: needs image_id, category_id and bbox") from error
    if not is_named:
        raise PrivlensError(
            f"{where}: category_id {category!r} is not in the numbering ({numbering}). "
            f"{SET_NUMBERING}, or give a CSV with category names"
        )
    if not 0 <= score <= 1:
        raise PrivlensError(f"{where}: score {score} is not between 0 and 1")
    if min(width, height) < 0 or not math.isfinite(left + top + width + height):
        raise PrivlensError(f"{where}: bbox {box} is not left, top, width and height")
    return image, names[category], score, box
