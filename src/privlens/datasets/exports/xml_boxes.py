"""Pascal VOC, with a file per photo, and CVAT's own XML, with one for all. Both are in pixels."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import pandas as pd
from defusedxml import ElementTree

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch
from privlens.core.spreadsheets import fold
from privlens.datasets.base import Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE
from privlens.datasets.exports.matching import Matcher

# A category, a confidence if there is one, and then left, top, right and bottom.
Fields = list[str | None]


def read_xml(files: list[Path], photos: pd.DataFrame, watch: Watch) -> Export:
    matcher, export = Matcher(photos), Export([], set(), [])
    for file in files:
        try:
            root = ElementTree.parse(watch(file)).getroot()
        except (ParseError, ValueError, LookupError) as error:
            raise PrivlensError(f"{file}: not readable as XML: {error}") from error
        for names, boxes in _images(root, file):
            found = [matcher.find(name, str(file)) for name in names]
            photo = next((each for each in found if each in matcher.paths), found[0])
            matcher.claim(photo, file)
            export.entries.add(photo)
            export.detections.extend(_detection(photo, fields, file) for fields in boxes)
            if not export.notes and any(fields[1] is None for fields in boxes):
                export.notes.append(NO_CONFIDENCE)
    return export


def _images(root: Element, file: Path) -> Iterator[tuple[list[str], list[Fields]]]:
    """Each with the names by which it may be listed."""
    if root.tag == "annotation":
        paths = ("name", "confidence", *(f"bndbox/{e}" for e in ("xmin", "ymin", "xmax", "ymax")))
        boxes = [[each.findtext(path) for path in paths] for each in root.findall("object")]
        yield [file.stem, root.findtext("filename") or file.stem], boxes
    elif root.tag == "annotations":
        keys = ("label", "score", "xtl", "ytl", "xbr", "ybr")
        for image in root.findall("image"):
            if others := {shape.tag for shape in image} - {"box", "tag"}:
                raise PrivlensError(f"{file}: only boxes are read, but it has a {min(others)}")
            yield [image.get("name", "")], [[*map(box.get, keys)] for box in image.findall("box")]


def _detection(photo: str, fields: Fields, file: Path) -> Detection:
    category, stated, *edges = fields
    try:
        confidence, (left, top, right, bottom) = float(stated or 1), (float(e or "") for e in edges)
    except ValueError as error:
        raise PrivlensError(f"{file}: a box of '{photo}' lacks a number for an edge") from error
    is_box = left <= right and top <= bottom and math.isfinite(right - left + bottom - top)
    if not (category and category.strip() and is_box and 0 <= confidence <= 1):
        raise PrivlensError(f"{file}: {fields} is not a name, a confidence and a box's corners")
    return Detection(photo, fold(category), confidence, left, top, right - left, bottom - top)
