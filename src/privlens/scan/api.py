"""The Python interface to scanning. It imports nothing heavy until it is called."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from privlens.core.files import AnyPath, source_digest
from privlens.scan.result import ScanResult

if TYPE_CHECKING:
    from PIL.Image import Image

    Photos = AnyPath | Image | Iterable[AnyPath | Image]


class Scanner:
    """Loads a model and its networks once, and then scans any number of photos.

    Args:
        model: A folder or weights file from the pipeline's data/train/. By default, the rule that
            comes with privlens.
        detector: The name or path of Ultralytics weights, in place of the model's own detector.
        code: Import paths, such as "my_models:SetNet", that the weights may run. Those that
            params.yaml in the current folder names may run too.

    Example:
        >>> scanner = privlens.Scanner()
        >>> for result in scanner.scan(["holiday/", PIL.Image.open("upload.jpg")]):
        ...     print(result.path, result.verdict, result.reasons)
    """

    def __init__(
        self,
        model: AnyPath | None = None,
        *,
        detector: AnyPath | None = None,
        code: str | Iterable[str] = (),
    ) -> None:
        from privlens.scan.scanner import Networks

        self._networks = Networks.load(model, detector, code)

    def scan(self, photos: "Photos") -> Iterator[ScanResult]:
        """Yield one result per photo, in order. Takes paths and PIL images, and searches folders.

        Example:
            >>> pandas.DataFrame(scanner.scan("holiday/"))
        """
        return self._networks.scan(to_look_at(photos))


def scan(
    paths: AnyPath | Iterable[AnyPath],
    *,
    model: AnyPath | None = None,
    detector: AnyPath | None = None,
) -> Iterator[ScanResult]:
    """Yield one result per photo, in order, searching folders recursively.

    `model` and `detector` are those of `Scanner`. The last call's networks stay loaded.

    Example:
        >>> private = [r.path for r in privlens.scan("holiday/") if r.verdict != "public"]
    """
    files = [Path(name) for name in (model, detector) if name is not None]
    files += [file / "weights.safetensors" for file in files]
    names = (None if name is None else fspath(name) for name in (model, detector))
    return _scanner(*names, (Path.cwd(), *map(source_digest, files))).scan(paths)


@lru_cache(maxsize=1)
def _scanner(model: str | None, detector: str | None, _files: object) -> Scanner:
    return Scanner(model, detector=detector)


def to_look_at(photos: "Photos", passed_over: list[Path] | None = None) -> Iterator["Path | Image"]:
    """Folders give every file that may hold a picture. The others go to `passed_over`."""
    from privlens.core.files import walk
    from privlens.images.finding import may_hold_a_picture

    for given in (
        photos if isinstance(photos, Iterable) and not isinstance(photos, str) else [photos]
    ):
        if not isinstance(given, str | PathLike):
            yield given
        elif not Path(given).is_dir():
            yield Path(given)
        else:
            for path in walk(Path(given)):
                if may_hold_a_picture(path):
                    yield path
                elif passed_over is not None:
                    passed_over.append(path)
