"""Detections as the paper's authors publish them: a JSON file per photo, with three lists."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, Watch
from privlens.core.table_files import read_json
from privlens.datasets import coco
from privlens.datasets.base import Detection, Export

LISTS = ("categories", "confidence", "bboxes")


def is_authors_file(path: Path) -> bool:
    content = read_json(path)
    return isinstance(content, dict) and content.keys() >= set(LISTS)


def files_by_photo(files: Iterable[Path], ids: Iterable[str]) -> dict[str, Path]:
    """A file is named for its photo, in whichever batch's folder it lies. One that belongs to none
    of the `ids` keeps its own name."""
    photos, found = {_stem(photo): photo for photo in ids}, dict[str, Path]()
    for path in sorted(file for file in files if not file.name.startswith("._")):
        first = found.setdefault(photos.get(_stem(path.stem), path.stem), path)
        if first != path and first.read_bytes() != path.read_bytes():
            raise PrivlensError(f"{first} and {path} are for the same photo, but differ")
    return found


def read_authors_files(files: list[Path], ids: Iterable[str], watch: Watch) -> Export:
    by_photo = files_by_photo(files, ids)
    found = [box for photo, path in by_photo.items() for box in _detections(photo, watch(path))]
    return Export(found, set(by_photo), [])


def _stem(name: str) -> str:
    path = Path(name)
    return path.stem if path.suffix.lower() in PHOTO_SUFFIXES else path.name


def _detections(photo: str, path: Path) -> Iterator[Detection]:
    content = read_json(path)
    try:
        if content["categories"] == [len(coco.NAMES)]:
            return  # an older way to write "nothing found"
        for category, confidence, box in zip(*(content[name] for name in LISTS), strict=True):
            if category not in range(len(coco.NAMES)) or not 0 <= confidence <= 1:
                raise ValueError(f"category {category} with confidence {confidence}")
            yield Detection(photo, coco.NAMES[int(category)], confidence, *box)
    except (KeyError, TypeError, ValueError) as error:
        raise PrivlensError(f"{path}: not one of the published detection files: {error}") from error
