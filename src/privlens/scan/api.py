"""The Python interface to scanning. It imports nothing heavy until it is called."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from privlens.core.files import AnyPath, source_digest
from privlens.scan.result import CleanResult, ScanResult

if TYPE_CHECKING:
    from PIL.Image import Image

    Photos = AnyPath | Image | Iterable[AnyPath | Image]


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
        device: auto, cpu, mps, cuda or cuda:N.
        precision: auto, float32, bfloat16 or float16.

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
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        from privlens.scan.scanner import Examiner, known_kinds, load_judge

        judge = load_judge(model, detector, code, profile, device, precision)
        self._examiner = Examiner(judge, known_kinds(ignore, judge.kinds))

    def scan(self, photos: "Photos") -> Iterator[ScanResult]:
        """Yield one result per photo, in order. Takes paths and PIL images, and searches folders.

        Example:
            >>> pandas.DataFrame(scanner.scan("holiday/"))
        """
        return self._examiner.scan(to_look_at(photos))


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
    files += [weights for file in files for weights in sorted(file.glob("*.safetensors"))]
    names = (None if name is None else fspath(name) for name in (model, detector))
    return _scanner(*names, (Path.cwd(), *map(source_digest, files))).scan(paths)


def clean(
    paths: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    hide: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    detector: AnyPath | None = None,
    profile: AnyPath | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> list[CleanResult]:
    """Write copies into the folder `out`, without metadata and with what is private covered.

    `hide` names the kinds to cover instead, or "none". `keep` names kinds to leave as they are.
    The other keywords are those of `Scanner`. No file is ever changed or replaced.

    Example:
        >>> results = privlens.clean("holiday/", "shared/", keep="person")
        >>> [result.path for result in results if result.status != "clean"]
    """
    from privlens.scan.cleaner import Cleaner
    from privlens.scan.copies import plan_copies
    from privlens.scan.scanner import load_graded

    given = [paths] if isinstance(paths, str | PathLike) else paths
    copies = plan_copies([Path(path) for path in given], Path(out).expanduser())
    judge = load_graded(detector, profile, device, precision)
    return list(Cleaner(judge, hide, keep).clean(copies))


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
