"""COCO's two files: results, which are a list of boxes, and annotations, which name their ids."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.joining import Manifest, Names
from privlens.core.spreadsheets import fold
from privlens.core.table_files import read_json
from privlens.datasets import coco
from privlens.datasets.base import CANNOT_LIST_EMPTY, SAY_WHAT_IS_MISSING, Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE, in_pixels

NUMBERINGS = {
    "coco": ("COCO's own, 1 to 90 with gaps", coco.BY_SPARSE_ID),
    "from_1": ("COCO's 80 categories from 1 to 80", dict(enumerate(coco.NAMES, 1))),
    "from_0": ("COCO's 80 categories from 0 to 79", dict(enumerate(coco.NAMES))),
}
SET_NUMBERING = f"Set the dataset's 'numbering' to {', '.join(NUMBERINGS)}"


def read_coco(path: Path, manifest: Manifest, numbering: str | None, units: str | None) -> Export:
    content = read_json(path)
    is_results = isinstance(content, list)
    try:
        if is_results:
            boxes = content
            words, names = _numbering(path, {box["category_id"] for box in boxes}, numbering)
            photos, photo_of_box = _photos_of_results(path, boxes, manifest)
        else:
            boxes = content["annotations"]
            words = "that of the file"
            names = {each["id"]: fold(each["name"]) for each in content["categories"]}
            _refuse_repeated_ids(path, "images", content["images"])
            _refuse_repeated_ids(path, "categories", content["categories"])
            photos, photo_of_box = _photos_of_annotations(path, content["images"], boxes, manifest)
    except (KeyError, TypeError, AttributeError) as error:
        raise PrivlensError(
            f"{path}: expected COCO results, a list in which each box has an image_id, a "
            "category_id and a bbox, or COCO annotations"
        ) from error
    found = []
    for number, (box, photo) in enumerate(zip(boxes, photo_of_box, strict=True), start=1):
        category, confidence, place = _checked(box, f"{path}, entry {number}", names, words)
        if photo:
            found.append(Detection(photo, category, confidence, *place))
    notes = [f"The numbering of category_id is {words}."] if is_results else []
    if any("score" not in box for box in boxes):
        notes.append(NO_CONFIDENCE)
    return in_pixels(Export(found, photos, notes), manifest.paths, units)


def _photos_of_results(
    path: Path, boxes: list[Any], manifest: Manifest
) -> tuple[list[str], list[str]]:
    """The photo of each image, and of each box. Ultralytics adds a `file_name` to each box."""
    keys = [(str(box.get("file_name", "")), str(box["image_id"])) for box in boxes]
    images = list(dict.fromkeys(keys))
    files = Names("file", [file for file, _ in images])
    numbers = Names("either", [number for _, number in images])
    places = [f"the image {number} {file}".strip() for file, number in images]
    offered = [files, numbers] if any(files.values) else [numbers]
    photos = manifest.join(path, offered, places, CANNOT_LIST_EMPTY)
    photo_of = dict(zip(images, photos, strict=True))
    return photos, [photo_of[key] for key in keys]


def _photos_of_annotations(
    path: Path, images: list[Any], boxes: list[Any], manifest: Manifest
) -> tuple[list[str], list[str]]:
    """Likewise. An image's id is the labelling tool's own, and says nothing of ours."""
    files = Names("file", [str(image["file_name"]) for image in images])
    places = [f"the image {image['id']}" for image in images]
    photos = manifest.join(path, [files], places, SAY_WHAT_IS_MISSING)
    photo_of = {str(image["id"]): photo for image, photo in zip(images, photos, strict=True)}
    if unknown := {str(box["image_id"]) for box in boxes} - photo_of.keys():
        raise PrivlensError(f"{path}: it has boxes of the image {min(unknown)}, but no such image")
    return photos, [photo_of[str(box["image_id"])] for box in boxes]


def _refuse_repeated_ids(path: Path, section: str, entries: list[Any]) -> None:
    for repeated, count in Counter(str(entry["id"]) for entry in entries).most_common(1):
        if count > 1:
            raise PrivlensError(
                f"{path}: {count} of its {section} have the id {repeated}, so it is unknown to "
                "which a box belongs. Export it again, or merge its parts with new ids"
            )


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
) -> tuple[str, float, list[float]]:
    try:
        category = entry["category_id"]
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
    return names[category], score, box
