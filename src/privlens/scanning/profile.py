"""What one person minds: the personal part of the `personal` model, with the rule as the crowd.

logit = CROWD[the photo's level] + strictness + Σ minds[kind] · confidence of that kind
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.files import write_text
from privlens.models.personal_part import fit_addition
from privlens.scanning.evidence import Evidence
from privlens.scanning.kinds import POSITION, plain, spellings_of
from privlens.scanning.results import Finding, Level, highest, reaches
from privlens.settings.json_files import read_stored_json
from privlens.settings.sections import Section, Share

FORMAT, VERSION = "privlens profile", 2
CROWD: dict[Level, float] = {"none": -1.2, "low": -1.0, "medium": 1.0}
# The priors' widths. Users pick examples for what they show, which says little of how strict they
# are otherwise. With these, one clear example outweighs the rule.
STRICTNESS_WIDTH, WEIGHT_WIDTH = 0.25, 2.5
# A finding is lowered only if its own kind has a weight below this.
NOT_MINDED = -0.2
CLEAR_WEIGHT, NAMED_KINDS = 0.5, 5  # which leanings are put into words
HASH_LENGTH = 16  # of the part of a file's SHA-256 that an example keeps
MOST_EXAMPLES, LARGEST_FILE = 1000, 2_000_000


class Example(Section):
    verdict: Literal["private", "public"]  # the user's
    level: Literal["none", "low", "medium"]  # the rule's
    seen: dict[str, Share]
    photo: str | None = None  # the start of its file's SHA-256. Version 1 did not keep it


class Profile(Section):
    format: Literal["privlens profile"]
    version: int
    strictness: float = 0
    minds: dict[str, float] = Field(default_factory=dict)
    # Kept so that more can be taught later.
    examples: Annotated[list[Example], Field(max_length=MOST_EXAMPLES, default_factory=list)]

    def logit(self, level: Level, seen: dict[str, float]) -> float:
        return CROWD[level] + self.strictness + sum(self._parts(seen).values())

    def answer_for(self, files: Collection[str]) -> Literal["private", "public"] | None:
        """The user's last verdict on any of the files with these hashes."""
        starts = {sha256[:HASH_LENGTH] for sha256 in files}
        return next((e.verdict for e in reversed(self.examples) if e.photo in starts), None)

    def apply(
        self,
        findings: list[Finding],
        evidence: Evidence,
        ignore: Collection[str] = (),
        files: Collection[str] = (),
    ) -> tuple[list[Finding], list[str]]:
        """The findings as this person grades them, and a remark if they changed. A photo that
        they have taught gets their verdict. One with a high finding stays as it is."""
        level = highest(findings)
        if level == "high":
            return findings, []
        seen = {kind: sure for kind, sure in evidence.confidences().items() if kind not in ignore}
        answer = self.answer_for(files)
        is_private = answer == "private" if answer else self.logit(level, seen) > 0
        if is_private == reaches(level):
            return findings, []
        if reaches(level):
            fine = {
                f.kind
                for f in findings
                if f.kind != POSITION
                if reaches(f.level) and (answer or self.minds.get(f.kind, 0) < NOT_MINDED)
            }
            lowered = [replace(f, level="low") if f.kind in fine else f for f in findings]
            remark = f"your profile does not mind: {', '.join(sorted(fine))}"
            return lowered, [remark] if fine else []
        parts = {kind: part for kind, part in self._parts(seen).items() if part > 0}
        minded = [kind for kind, part in parts.items() if part >= max(parts.values()) / 2]
        raised = [finding for finding in findings if finding.kind not in minded]
        for kind in minded or ["photo"]:
            boxes = [region.box for region in evidence.objects if region.kind == kind]
            raised += [Finding(kind, "medium", box) for box in boxes] or [Finding(kind, "medium")]
        return raised, ["by your profile"]

    def with_kinds_of(self, known: Collection[str], path: Path) -> "Profile":
        """Users edit the weights by hand. The examples may hold another detector's kinds."""
        taught = {kind for example in self.examples for kind in example.seen}
        spelt, minds = spellings_of({*known, *taught}), {}
        for given, weight in self.minds.items():
            if plain(given) not in spelt:
                raise PrivlensError(f"{path}: unknown kind '{given}'; {suggestion(given, known)}")
            if spelt[plain(given)] in minds:
                raise PrivlensError(f"{path}: '{spelt[plain(given)]}' has two weights")
            minds[spelt[plain(given)]] = weight
        return self.model_copy(update={"minds": minds})

    def leanings(self) -> tuple[list[str], list[str]]:
        """The kinds that this person clearly minds more than the rule does, and less."""
        clear = [kind for kind, weight in self.minds.items() if abs(weight) >= CLEAR_WEIGHT]
        more = [kind for kind in clear if self.minds[kind] > 0]
        less = [kind for kind in reversed(clear) if self.minds[kind] < 0]
        return more[:NAMED_KINDS], less[:NAMED_KINDS]

    def _parts(self, seen: dict[str, float]) -> dict[str, float]:
        return {kind: self.minds.get(kind, 0) * confidence for kind, confidence in seen.items()}


def fit_profile(examples: list[Example]) -> Profile:
    kinds = sorted({kind for example in examples for kind in example.seen})
    inputs = np.array([[1, *(e.seen.get(kind, 0) for kind in kinds)] for e in examples])
    crowd = np.array([CROWD[example.level] for example in examples])
    labels = np.array([example.verdict == "private" for example in examples], dtype=float)
    widths = np.array([STRICTNESS_WIDTH, *[WEIGHT_WIDTH] * len(kinds)])
    fitted = fit_addition(inputs, crowd, labels, np.ones(len(labels)), widths)
    strictness, *weights = fitted.round(2).tolist()
    minds = sorted(zip(kinds, weights, strict=True), key=lambda entry: -entry[1])
    return Profile(
        format="privlens profile",
        version=VERSION,
        strictness=strictness,
        minds={kind: weight for kind, weight in minds if weight},
        examples=examples,
    )


def read_profile(path: Path) -> Profile:
    if not path.is_file():
        raise PrivlensError(f"{path}: there is no such profile. `privlens teach` writes one")
    return read_stored_json(path, Profile, FORMAT, VERSION, LARGEST_FILE)


def write_profile(path: Path, profile: Profile) -> None:
    write_text(path, profile.model_dump_json(indent=2, exclude_none=True) + "\n", private=True)
