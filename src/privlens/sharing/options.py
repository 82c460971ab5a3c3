"""What `clean` and `review` are asked to do, and what follows from that before a photo is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from privlens.sharing.choice import choose
from privlens.sharing.plan import Stated
from privlens.sharing.targets import list_originals, without_findings
from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath, source_digest, value_digest
from privlens.core.fingerprints import code_digest
from privlens.core.version import __version__
from privlens.images.copies import Finish
from privlens.images.painting import Style
from privlens.scanning.finders import DETR, SIGLIP
from privlens.scanning.judges import RuleJudge
from privlens.vision.outlines.finder import SAM, SAM_REVISION
from privlens.vision.owl.faces import OWL
from privlens.vision.text.entities import BERT


@dataclass(frozen=True)
class Options:
    """Those of `privlens.clean`."""

    paths: list[Path]
    out: Path | None
    hide: str | Iterable[str] = ()
    keep: str | Iterable[str] = ()
    people: str = "whole"
    style: str | None = None
    words: AnyPath | None = None
    keep_credit: bool = False
    detector: AnyPath | None = None
    profile: AnyPath | None = None
    device: str = "auto"
    precision: str = "auto"
    record: Path | None = None
    dry_run: bool = False
    plan: Path | None = None

    def __post_init__(self) -> None:
        if self.out is None and not self.dry_run:
            raise PrivlensError("name a folder for the copies with --out")
        if self.out and self.out.exists() and not self.out.is_dir():
            raise PrivlensError(f"{self.out}: is a file. Name a folder for the copies")

    def finish(self, recorded: Stated | None = None) -> Finish:
        """What is not given is taken from a plan's `recorded` options."""
        recorded = recorded or {}
        style = self.style or recorded.get("style") or "solid"
        if style not in get_args(Style):
            raise PrivlensError(f"the style is 'solid' or 'soft', not '{style}'")
        keeps_credit = self.keep_credit or recorded.get("keep_credit") is True
        return Finish("soft" if style == "soft" else "solid", keeps_credit)


class Setup:
    """For cleaning by scanning. All input has been checked once it is built."""

    def __init__(self, options: Options) -> None:
        if not options.paths:
            raise PrivlensError("name photos or folders to clean, or a --plan")
        self.finish, self.listing = options.finish(), list_originals(options.paths, options.out)
        self.judge = RuleJudge(
            options.detector, options.profile, options.device, options.precision, options.words
        )
        self.choice = choose(options.hide, options.keep, options.people, self.judge)
        without_findings(self.listing, self._to_hide_in)
        self.stated: Stated = {
            "hide": sorted(self.choice.hide),
            "keep": sorted(self.choice.keep),
            "people": options.people,
            "style": self.finish.style,
            "keep_credit": self.finish.keeps_credit,
            # Without its hash, by which a short list could be guessed.
            "words": Path(options.words).name if options.words else None,
            "detector": _file_named(options.detector),
            "profile": _file_named(options.profile),
            "precision": self.judge.precision,
        }
        # These name all that decides a copy, besides its photo.
        others = [self.stated | {"profile": None}, _file_named(options.words)]
        self.key_but_for_the_profile = value_digest([others, code_digest("privlens.sharing.runs")])
        self.key = value_digest([self.key_but_for_the_profile, self.stated["profile"]])

    def _to_hide_in(self, name: str) -> list[str]:
        return [kind for kind in self.judge.kinds_in_a_name(name) if kind not in self.choice.keep]


def versions() -> dict[str, str]:
    networks = {each.weights: each.revision for each in (DETR, SIGLIP, OWL, BERT)}
    readers = {name: version(name) for name in ("rapidocr", "zxing-cpp", "detect-secrets")}
    return {"privlens": __version__, **networks, SAM: SAM_REVISION, **readers}


def _file_named(path: AnyPath | None) -> str | None:
    """With the hash of its contents, if it is on this machine."""
    if path is None:
        return None
    file = Path(path).expanduser()
    return f"{file.name} {source_digest(file) or ''}".strip()
