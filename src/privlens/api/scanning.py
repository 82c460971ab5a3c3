"""The Python interface to scanning. It imports nothing heavy until it is called."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from privlens.core.files import AnyPath, source_digest
from privlens.scanning.choosing import judge_for
from privlens.scanning.kinds import chosen_kinds
from privlens.scanning.results import ScanResult

if TYPE_CHECKING:
    from privlens.images.listing import Photos


class Scanner:
    """Loads its networks once, and then scans any number of photos.

    Args:
        model: A folder or weights file from the pipeline's data/train/, or "strategy_3". By
            default, the rule that grades people, concepts, text and codes.
        detector: The name or path of Ultralytics weights, in place of the model's own detector.
        code: Import paths, such as "my_models:SetNet", that the weights may run. Those that
            params.yaml in the current folder names may run too.
        ignore: The kinds that you do not mind, such as "number plate".
        profile: A file from `privlens teach`.
        words: A file of your own words and names, one a line. They are findings of the kind "word".
        device: auto, cpu, mps, cuda or cuda:N.
        precision: auto, float32, bfloat16 or float16.
        fold: Of a cross-validated model, the one to use, from 0. By default, the fold that held a
            photo out, and for new photos the mean of all.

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
        ignore: str | Iterable[str] = (),
        profile: AnyPath | None = None,
        words: AnyPath | None = None,
        device: str = "auto",
        precision: str = "auto",
        fold: int | None = None,
    ) -> None:
        self._judge = judge_for(model, detector, code, profile, words, device, precision, fold)
        self._ignore = chosen_kinds(ignore, self._judge.kinds)

    def scan(self, photos: "Photos") -> Iterator[ScanResult]:
        """Yield one result per photo, in order. Takes paths and PIL images, and searches folders.

        Example:
            >>> pandas.DataFrame(scanner.scan("holiday/"))
        """
        from privlens.images.listing import to_look_at
        from privlens.scanning.verdicts import scan_all

        folders: set[Path] = set()
        scanned = scan_all(self._judge, to_look_at(photos, [], folders), self._ignore, folders)
        return (each.result for each in scanned)


def scan(
    paths: AnyPath | Iterable[AnyPath],
    *,
    model: AnyPath | None = None,
    detector: AnyPath | None = None,
    words: AnyPath | None = None,
) -> Iterator[ScanResult]:
    """Yield one result per photo, in order, searching folders recursively.

    The keywords are those of `Scanner`. The last call's networks stay loaded.

    Example:
        >>> private = [r.path for r in privlens.scan("holiday/") if r.verdict != "public"]
    """
    files = [Path(name).expanduser() for name in (model, detector, words) if name is not None]
    files += [weights for file in files for weights in sorted(file.glob("*.safetensors"))]
    names = [None if name is None else fspath(name) for name in (model, detector, words)]
    return _scanner(*names, (Path.cwd(), *map(source_digest, files))).scan(paths)


@lru_cache(maxsize=1)
def _scanner(model: str | None, detector: str | None, words: str | None, _files: object) -> Scanner:
    return Scanner(model, detector=detector, words=words)
