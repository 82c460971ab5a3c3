"""Detections as the paper's authors publish them: a JSON file per photo, with three lists."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, file_digest
from privlens.core.joining import Manifest, Names
from privlens.core.table_files import read_json
from privlens.datasets import coco
from privlens.datasets.base import SAY_WHAT_IS_MISSING, Detection, Export

LISTS = ("categories", "confidence", "bboxes")
IS_DAMAGED = (
    "The authors write a file for every photo, so this copy is incomplete. Fetch it again, or set "
    "the dataset's `missing: lost` to go on without those photos"
)


def is_authors_file(path: Path) -> bool:
    content = read_json(path)
    return isinstance(content, dict) and content.keys() >= set(LISTS)


def photos_of_files(
    root: Path, files: Iterable[Path], manifest: Manifest, if_absent: str
) -> dict[Path, str]:
    """Each is named for its photo. The same file may lie in several batches' folders."""
    distinct = {
        (path.name, file_digest(path)) if "batch" in path.parent.name else path: path
        for path in sorted(files)
        if not path.name.startswith("._")
    }
    paths = list(distinct.values())
    places = [str(path.relative_to(root) if path.is_relative_to(root) else path) for path in paths]
    names = Names("either", [place.rpartition(".")[0] for place in places])
    return dict(zip(paths, manifest.join(root, [names], places, if_absent), strict=True))


def read_authors_files(
    root: Path,
    files: Iterable[Path],
    manifest: Manifest,
    watch: Watch,
    if_absent: str = SAY_WHAT_IS_MISSING,
) -> Export:
    photos = photos_of_files(root, files, manifest, if_absent)
    found = [
        box for path, photo in photos.items() if photo for box in _detections(photo, watch(path))
    ]
    return Export(found, [*photos.values()], [])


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
