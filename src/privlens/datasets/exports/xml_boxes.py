"""Pascal VOC, with a file per photo, and CVAT's own XML, with one for all. Both are in pixels."""

import math
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch
from privlens.core.joining import Manifest, Names
from privlens.core.regions import Row
from privlens.core.spreadsheets import fold
from privlens.core.table_files import require_within_size
from privlens.datasets.base import SAY_WHAT_IS_MISSING, Detection, Export
from privlens.datasets.box_units import NO_CONFIDENCE

# A category, a confidence if there is one, and then left, top, right and bottom.
VOC_FIELDS = ("name", "confidence", "bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
CVAT_FIELDS = ("label", "score", "xtl", "ytl", "xbr", "ybr")
Fields = list[str | None]


class _Image(NamedTuple):
    place: str
    name: str
    # VOC's <filename>. It often outlives a renaming, so the XML file's own name comes first.
    inner_name: str
    boxes: list[Row]
    lacks_confidence: bool


def read_xml(source: Path, files: list[Path], manifest: Manifest, watch: Watch) -> Export | None:
    """None if no file is of either format."""
    images = [image for file in files for image in _images(watch(file), source)]
    if not images:
        return None
    offered = [
        Names("file", [image.name for image in images]),
        Names("file", [image.inner_name for image in images]),
    ]
    photos = manifest.join(source, offered, [image.place for image in images], SAY_WHAT_IS_MISSING)
    found = [
        Detection(photo, *box)
        for photo, image in zip(photos, images, strict=True)
        if photo
        for box in image.boxes
    ]
    lacks_confidence = any(image.lacks_confidence for image in images)
    return Export(found, photos, [NO_CONFIDENCE] if lacks_confidence else [])


def _images(file: Path, source: Path) -> Iterator[_Image]:
    """Element by element: a whole tree takes several times the file's size."""
    require_within_size(file)
    inside = Path(file.name) if file == source else file.relative_to(source)
    try:
        for _, element in ElementTree.iterparse(file):
            if element.tag == "annotation":
                name = inside.with_suffix("").as_posix()
                objects = element.findall("object")
                boxes = [[each.findtext(path) for path in VOC_FIELDS] for each in objects]
                stated = PureWindowsPath(element.findtext("filename") or name).name
                yield _image(file, str(inside), name, (inside.parent / stated).as_posix(), boxes)
            elif element.tag == "image" and (name := element.get("name", "")):
                place = f"'{name}' (image {element.get('id', '')} of {inside})"
                yield _image(file, place, name, name, _cvat_boxes(element, file))
                element.clear()
    except (ParseError, ValueError, LookupError) as error:
        raise PrivlensError(f"{file}: not readable as XML: {error}") from error


def _cvat_boxes(image: Element, file: Path) -> list[Fields]:
    if others := {shape.tag for shape in image} - {"box", "tag"}:
        raise PrivlensError(f"{file}: only boxes are read, but it has a {min(others)}")
    return [[box.get(key) for key in CVAT_FIELDS] for box in image.findall("box")]


def _image(file: Path, place: str, name: str, inner_name: str, boxes: list[Fields]) -> _Image:
    rows = [_box(fields, name, file) for fields in boxes]
    return _Image(place, name, inner_name, rows, any(fields[1] is None for fields in boxes))


def _box(fields: Fields, name: str, file: Path) -> Row:
    category, stated, *edges = fields
    try:
        confidence = float(stated or 1)
        left, top, right, bottom = (float(edge or "") for edge in edges)
    except ValueError as error:
        raise PrivlensError(f"{file}: a box of '{name}' lacks a number for an edge") from error
    is_box = left <= right and top <= bottom and math.isfinite(right - left + bottom - top)
    if not (category and category.strip() and is_box and 0 <= confidence <= 1):
        raise PrivlensError(f"{file}: {fields} is not a name, a confidence and a box's corners")
    return fold(category), confidence, left, top, right - left, bottom - top
