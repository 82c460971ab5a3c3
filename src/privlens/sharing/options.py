"""The options of `clean` and `review`. The command line and `privlens.clean` follow them."""

import os
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from privlens.core.errors import PrivlensError


def _option(default: object, description: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": description, "metavar": metavar})


@dataclass
class Options:
    paths: list[Path] | None = _option(None, "Photos, or folders to search.")
    out: Path | None = _option(None, "The folder for the copies.", "DIR")
    _: KW_ONLY
    hide: list[str] | None = _option(
        None, "Cover only these kinds; `none` removes only metadata.", "KIND"
    )
    keep: list[str] | None = _option(None, "Leave these as they are.", "KIND")
    people: Literal["whole", "faces"] = _option("whole", "`faces` leaves bodies alone.")
    style: Literal["solid", "soft"] | None = _option(
        None, "`solid` is the default. `soft` looks like a blur."
    )
    words: Path | None = _option(None, "Your own words and names, one a line.", "FILE")
    keep_metadata: list[str] | None = _option(
        None, "Keep these tags: date, camera or credit. Never a position.", "GROUPS"
    )
    keep_credit: bool = _option(False, "Keep the creator, the copyright and the caption.")
    record: Path | None = _option(None, "Also write the plan: what is covered where.", "FILE")
    dry_run: bool = _option(False, "Write no copy.")
    plan: Path | None = _option(None, "Paint this plan, without scanning.", "FILE")
    profile: Path | None = _option(
        None, "What you mind, or `none`. The folder for the copies remembers it.", "FILE"
    )
    detector: str | None = _option(None, "Ultralytics weights, by name or path.")
    device: str = _option("auto", "auto, cpu, mps, cuda or cuda:N.")
    precision: str = _option("auto", "auto, float32, bfloat16 or float16.")

    def __post_init__(self) -> None:
        for each in fields(self):
            setattr(self, each.name, _as_declared(getattr(self, each.name), each.type))
        if self.out is None and not self.dry_run:
            raise PrivlensError("name a folder for the copies with --out")
        if self.out and self.out.exists() and not self.out.is_dir():
            raise PrivlensError(f"{self.out}: is a file. Name a folder for the copies")


def _as_declared(value: Any, declared: object) -> object:
    """From Python, a path may be a string, and one value may stand for a list."""
    if value is None:
        return None
    if declared == Path | None:
        return Path(os.path.expanduser(value))  # noqa: PTH111  (it raises no error)
    if declared == str | None:
        return os.fspath(value)
    if declared not in (list[Path] | None, list[str] | None):
        return value
    values = [value] if isinstance(value, str | os.PathLike) else list(value)
    return list(map(Path, values)) if declared == list[Path] | None else values
