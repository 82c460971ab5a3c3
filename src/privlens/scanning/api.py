"""The Python interface to scanning. It imports nothing heavy until it is called."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class ScanResult:
    path: str
    verdict: Literal["private", "public", "unreadable"]
    reasons: list[str]
    notes: list[str]  # worth knowing, but no part of the verdict
    # Category, confidence, left, top, width, height, in pixels of the upright photo.
    boxes: list[tuple[str, float, float, float, float, float]]


def scan(
    paths: AnyPath | Iterable[AnyPath],
    *,
    model: AnyPath | None = None,
    detector: AnyPath | None = None,
) -> Iterator[ScanResult]:
    """Yield one result per photo, in order, searching folders recursively.

    `model` is a folder or weights file from the pipeline's data/train/. `detector` is the name or
    path of Ultralytics weights, to use in place of the model's own detector.
    """
    from privlens.scanning.scanner import scan_files

    given = [paths] if isinstance(paths, str | PathLike) else paths
    chosen = None if model is None else Path(model)
    return scan_files(photo_files(given), chosen, None if detector is None else str(detector))


def photo_files(paths: Iterable[AnyPath]) -> Iterator[Path]:
    from privlens.photos import find_photos

    for path in map(Path, paths):
        yield from find_photos(path) if path.is_dir() else [path]
