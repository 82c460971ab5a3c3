"""What follows from the options before any photo is read."""

from copy import copy
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.files import AnyPath, real_path, source_digest, value_digest
from privlens.core.fingerprints import package_digest
from privlens.core.version import __version__
from privlens.images.copies import Finish
from privlens.images.kept_metadata import CREDIT, GROUPS
from privlens.images.painting import Style
from privlens.scanning.finders import DETR, SIGLIP
from privlens.scanning.judges import RuleJudge
from privlens.sharing.choice import choose
from privlens.sharing.options import Options
from privlens.sharing.plan import Stated
from privlens.sharing.record import Proposal, Record
from privlens.sharing.records import Records
from privlens.sharing.targets import list_originals, without_findings
from privlens.vision.outlines.finder import SAM, SAM_REVISION
from privlens.vision.owl.faces import OWL
from privlens.vision.text.entities import BERT

NO_PROFILE = Path("none")


class Setup:
    """For proposing by scanning. All input has been checked once it is built."""

    def __init__(self, options: Options, records: Records, profile: Path | None) -> None:
        if not options.paths:
            raise PrivlensError("name photos or folders to clean, or a --plan")
        self.options = options
        self.finish = finish_of(options)
        self.listing = list_originals(options.paths, options.out, records.names_of_copies())
        self.profile = profile
        self.judge = RuleJudge(
            options.detector, profile, options.device, options.precision, options.words
        )
        self.choice = choose(options, self.judge)
        self.kinds_in_a_name = cache(self.judge.kinds_in_a_name)
        without_findings(self.listing, self._to_hide_in)
        # It names all that decides a proposal, besides the picture and the profile.
        decisive = [self.stated() | {"profile": None}, _file_named(options.words)]
        self.key = value_digest([decisive, package_digest()])

    def with_profile(self, profile: Path | None) -> "Setup":
        """Another, so that photos which are being looked at keep to one profile."""
        setup = copy(self)
        setup.profile = profile
        setup.judge = self.judge.with_profile(profile)
        setup.choice = choose(self.options, setup.judge)
        return setup

    def stated(self) -> Stated:
        """For a plan."""
        return {
            "hide": sorted(self.choice.hide),
            "keep": sorted(self.choice.keep),
            "people": self.options.people,
            **stated_finish(self.finish),
            # Without its hash, by which a short list could be guessed.
            "words": self.options.words.name if self.options.words else None,
            "detector": _file_named(self.options.detector),
            "profile": _file_named(self.profile),
            "precision": self.judge.precision,
        }

    def is_current(self, record: Record) -> bool:
        """Whether looking at its picture again would give the same proposal."""
        proposal = record.proposal
        if proposal is None or proposal.options != self.key:
            return False
        return proposal.profile_effect == self.profile_effect(proposal, record.files)

    def profile_effect(self, proposal: Proposal, files: list[str]) -> str:
        """A profile counts only by what it does to this picture, or a lesson would rescan all."""
        judgements = [self.judge.weigh(each, self.choice.keep) for each in proposal.weighed]
        judgements.append(self.judge.weigh(proposal.weighed[0], self.choice.keep, files))
        findings = [[(f.kind, f.level) for f in each.findings] for each in judgements]
        answer = self.judge.profile.answer_for(files) if self.judge.profile else None
        hides_faces = proposal.may_show_a_face and self.choice.hides_faces
        return value_digest([findings, answer, hides_faces])

    def _to_hide_in(self, name: str) -> list[str]:
        return [kind for kind in self.kinds_in_a_name(name) if kind not in self.choice.keep]


def profile_for(options: Options, records: Records) -> Path | None:
    """The one that is named, or else the one that was last used for this folder."""
    if options.profile == NO_PROFILE:
        return None
    if options.profile:
        return options.profile
    if records.profile and not records.profile.exists():
        raise PrivlensError(
            f"{records.profile}: the copies in {options.out} were made with this profile, which "
            "is gone. Name it with --profile, or go on without one by `--profile none`"
        )
    return records.profile


def finish_of(options: Options, recorded: Stated | None = None) -> Finish:
    """What is not given is taken from a plan's `recorded` options."""
    recorded = recorded or {}
    style = options.style or recorded.get("style") or "solid"
    if style not in get_args(Style):
        raise PrivlensError(f"the style is 'solid' or 'soft', not '{style}'")
    given = options.keep_metadata or recorded.get("keep_metadata") or []
    text = ",".join(given) if isinstance(given, list) else str(given)
    groups = set(text.lower().replace(",", " ").split())
    if unknown := groups.difference(GROUPS):
        name = min(unknown)
        raise PrivlensError(f"the metadata '{name}' cannot be kept; {suggestion(name, GROUPS)}")
    if options.keep_credit or (recorded.get("keep_credit") is True and not options.keep_metadata):
        groups.add(CREDIT)
    return Finish("soft" if style == "soft" else "solid", tuple(sorted(groups)))


def stated_finish(finish: Finish) -> Stated:
    return {
        "style": finish.style,
        "keep_credit": CREDIT in finish.metadata,
        "keep_metadata": [group for group in finish.metadata if group != CREDIT],
    }


def versions() -> dict[str, str]:
    networks = {each.weights: each.revision for each in (DETR, SIGLIP, OWL, BERT)}
    readers = {name: version(name) for name in ("rapidocr", "zxing-cpp", "detect-secrets")}
    return {"privlens": __version__, **networks, SAM: SAM_REVISION, **readers}


def refuse_in_the_folder(path: Path | None, out: Path | None, option: str) -> None:
    if path and out and real_path(path).is_relative_to(real_path(out)):
        raise PrivlensError(f"{path}: would lie in the folder to share. Name another {option}")


def _file_named(path: AnyPath | None) -> str | None:
    """With the hash of its contents, if it is on this machine."""
    if path is None:
        return None
    file = Path(path).expanduser()
    return f"{file.name} {source_digest(file) or ''}".strip()
