"""The Python interface to cleaning. It imports nothing heavy until it is called."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal

from privlens.sharing.results import CleanResult
from privlens.core.files import AnyPath


def clean(
    paths: AnyPath | Iterable[AnyPath] = (),
    out: AnyPath | None = None,
    *,
    hide: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    people: Literal["whole", "faces"] = "whole",
    style: Literal["solid", "soft"] | None = None,
    words: AnyPath | None = None,
    keep_credit: bool = False,
    detector: AnyPath | None = None,
    profile: AnyPath | None = None,
    device: str = "auto",
    precision: str = "auto",
    record: AnyPath | None = None,
    dry_run: bool = False,
    plan: AnyPath | None = None,
) -> list[CleanResult]:
    """Write copies into the folder `out`, without metadata and with what is private covered.

    `hide` names the kinds to cover instead, or "none". `keep` names kinds to leave as they are.
    `people="faces"` leaves bodies alone, and the `style` "soft" looks like a blur. `keep_credit`
    keeps the creator, the copyright and the caption.
    `record` is a file to write the plan to, and `dry_run` writes no copy. `plan` paints such a
    file as it stands, and needs no `paths`. The other keywords are those of `Scanner`.
    No file is ever changed or replaced, except for earlier copies that were not edited.

    Example:
        >>> results = privlens.clean("holiday/", "shared/", keep="person")
        >>> [result.path for result in results if result.status != "clean"]
    """
    from privlens.sharing.options import Options
    from privlens.sharing.runs import start

    given = [paths] if isinstance(paths, str | PathLike) else paths
    options = Options(
        paths=[Path(path) for path in given or ()],
        out=_expanded(out),
        hide=hide,
        keep=keep,
        people=people,
        style=style,
        words=words,
        keep_credit=keep_credit,
        detector=detector,
        profile=profile,
        device=device,
        precision=precision,
        record=_expanded(record),
        dry_run=dry_run,
        plan=_expanded(plan),
    )
    return list(start(options).results)


def _expanded(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
