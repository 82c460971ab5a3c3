"""What the user wants hidden, and what kept."""

from dataclasses import dataclass

from privlens.core.errors import PrivlensError
from privlens.core.regions import FACE, PERSON
from privlens.scanning.evidence import Evidence
from privlens.scanning.grading import POSSIBLE
from privlens.scanning.judges import RuleJudge
from privlens.scanning.kinds import Cover, chosen_kinds, kind_named
from privlens.scanning.profile import NOT_MINDED
from privlens.scanning.results import Finding, reaches
from privlens.sharing.options import Options
from privlens.vision.text.kinds import TEXT, UNFAMILIAR

PRIVATE, NONE = "private", "none"  # for `hide`: whatever makes a photo private, and nothing


@dataclass(frozen=True)
class Choice:
    hide: frozenset[str]
    keep: frozenset[str]
    hides_faces: bool  # all of them, however small

    def wants_hidden(self, finding: Finding) -> bool:
        if finding.kind in self.keep:
            return False
        if finding.kind in self.hide or (finding.kind == FACE and self.hides_faces):
            return True
        if finding.kind == UNFAMILIAR:
            return PRIVATE in self.hide and TEXT not in self.keep
        return PRIVATE in self.hide and reaches(finding.level)

    def to_hide(self, findings: list[Finding], evidence: Evidence) -> list[Finding]:
        """Of the findings, and of the named kinds that are no findings, such as dogs or text."""
        chosen = [finding for finding in findings if self.wants_hidden(finding)]
        named = self.hide - {finding.kind for finding in chosen}
        regions = (region for region in (*evidence.objects, *evidence.text) if region.kind in named)
        chosen += [Finding(region.kind, "none", region.box) for region in regions]
        concepts = (name for name in sorted(named) if evidence.concepts.get(name, 0) >= POSSIBLE)
        return chosen + [Finding(name, "none") for name in concepts]


def choose(options: Options, judge: RuleJudge) -> Choice:
    hidden = chosen_kinds(options.hide or (), [*judge.kinds, PRIVATE, NONE]) or frozenset([PRIVATE])
    kept = chosen_kinds(options.keep or (), judge.kinds)
    people = options.people
    if NONE in hidden and len(hidden) > 1:
        raise PrivlensError("hide 'none' cannot go together with other kinds to hide")
    if both := hidden & kept:
        raise PrivlensError(f"'{min(both)}' is both to be hidden and to be kept")
    for name in sorted(hidden - {PRIVATE, NONE}):
        if kind_named(name, name in judge.boxed_kinds).cover is Cover.NOWHERE:
            raise PrivlensError(f"'{name}' cannot be covered, as it has no place in the picture")
    for name in sorted(kept):
        if kind_named(name).cover is Cover.METADATA:
            raise PrivlensError(f"'{name}' cannot be kept: a copy never holds one")
    if people == "whole":
        weight = judge.profile.minds.get(PERSON, 0) if judge.profile else 0
        minds_people = PRIVATE in hidden and PERSON not in kept and weight >= NOT_MINDED
        return Choice(
            hidden, kept, FACE not in kept and (minds_people or bool(hidden & {PERSON, FACE}))
        )
    if people != "faces":
        raise PrivlensError(f"people is 'whole' or 'faces', not '{people}'")
    if FACE in kept:
        raise PrivlensError("people cannot be covered by their faces if faces are to be kept")
    hidden = frozenset(FACE if kind == PERSON else kind for kind in hidden)
    return Choice(hidden, kept | {PERSON}, bool(hidden & {PRIVATE, FACE}))
