"""All that is known of one picture in one folder to share, and what follows from it.

The proposal is the machine's. The edits and the decision are the user's, and no proposal changes
them. Whether an acceptance still holds is worked out each time, so it holds again after an undo.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from privlens.core.regions import Region
from privlens.scanning.evidence import Evidence
from privlens.scanning.results import Finding, reaches
from privlens.scanning.sources import Facts
from privlens.sharing.edits import Edits, Switch, to_paint
from privlens.sharing.painted import painted_share
from privlens.sharing.plan import Outcome, PlannedRegion
from privlens.sharing.results import Status
from privlens.sharing.things import Thing

MAX_COVERED = 0.85  # of the picture. With more, there is nothing left to share
MIN_SHARE_OF_A_HIDDEN_FINDING = 0.9
# Another processor draws the same cover a little differently, within its margin.
MIN_SHARE_UNDER_THE_SAME_COVER = 0.95
State = Literal["undecided", "accepted", "left out"]


@dataclass(frozen=True)
class Original:
    """A file that holds the picture."""

    path: str  # absolute
    status: tuple[int, ...]  # on disk, when it was read
    sha256: str
    facts: Facts
    # Its further pictures by their places, for a review's verdict, and the options that saw them.
    hidden: list[tuple[str, Evidence]] = field(default_factory=list)
    hidden_trouble: str = ""
    hidden_options: str = ""


@dataclass(frozen=True)
class Proposal:
    things: list[Thing]
    outcome: Outcome  # of verifying a copy with all of these covered
    options: str = ""  # `Setup.key`. Empty if it comes from a plan
    profile_effect: str = ""
    # What was seen: as a scan sees it, and then all that was judged on the way to the copy.
    weighed: list[Evidence] = field(default_factory=list)
    may_show_a_face: bool = False
    leaves_text_readable: bool = False

    @property
    def showing(self) -> list[Finding]:
        return list(dict.fromkeys(self.outcome.failed + self.outcome.left))

    @property
    def is_private(self) -> bool:
        return any(reaches(finding.level) for finding in self.outcome.covered + self.showing)


@dataclass(frozen=True)
class Decision:
    # The last three leave the photo undecided, but unlike "none" they let no copy be written until
    # the user decides. An acceptance may be "taken back", a decision "lost" with a damaged record,
    # and a photo that the user has covered or left out may have been "retouched" or turned since.
    choice: Literal["none", "accepted", "left out", "taken back", "lost", "retouched"] = "none"
    plan: str = ""  # the path of the plan that made it, if one did
    # What was accepted:
    painted: list[Region] = field(default_factory=list)
    showing: list[str] = field(
        default_factory=list
    )  # the kinds that could not be or were not hidden
    was_private: bool = False


@dataclass(frozen=True)
class Copy:
    name: str  # within the folder
    sha256: str
    size: int  # in bytes
    wished_name: str  # another picture may have had it
    original: str
    painted: list[Region]
    metadata: tuple[str, ...]
    look: str = ""  # the hash of all that decided its bytes
    losses: list[str] = field(default_factory=list)
    is_ours: bool = True  # false if a file with the same bytes was there already
    status: tuple[int, ...] = ()  # on disk, when it was written


@dataclass(frozen=True)
class Record:
    picture: str  # `Picture.id`
    size: tuple[int, int] = (1, 1)
    files: list[str] = field(default_factory=list)  # the hashes of all that have held the picture
    originals: list[Original] = field(default_factory=list)
    proposal: Proposal | None = None
    edits: Edits = field(default_factory=Edits)
    decision: Decision = field(default_factory=Decision)
    copies: list[Copy] = field(default_factory=list)  # each is noted before it is written
    appearance: str = ""  # its perceptual hash
    format: Literal["privlens record"] = "privlens record"
    version: Literal[1] = 1

    @property
    def found(self) -> list[Thing]:
        return self.proposal.things if self.proposal else []

    @cached_property
    def switches(self) -> list[Switch]:
        return self.edits.switches(self.found)

    @cached_property
    def found_regions(self) -> list[PlannedRegion]:
        return [region for thing in self.found for region in thing.regions]

    @cached_property
    def regions(self) -> list[PlannedRegion]:
        """Those to paint."""
        if not self.edits:
            return self.found_regions
        return to_paint(self.switches, self.size)

    @cached_property
    def painted(self) -> list[Region]:
        return [region.as_region() for region in self.regions]

    @cached_property
    def covered_share(self) -> float:
        return painted_share((0, 0, *self.size), self.painted)

    @property
    def is_edited(self) -> bool:
        return self.regions != self.found_regions

    @property
    def is_withheld(self) -> bool:
        """Something was to be hidden and could not be, and the user has not let that pass."""
        if self.proposal is None:
            return True
        return any(each.kind not in self.decision.showing for each in self.proposal.outcome.failed)

    @cached_property
    def showing(self) -> list[Finding]:
        """What the check of the proposal found, unless the user has covered it since."""
        findings = self.proposal.showing if self.proposal else []
        return [finding for finding in findings if not self._user_hides(finding)]

    @property
    def status(self) -> Status:
        assert self.proposal
        if not self.is_edited:
            return self.proposal.outcome.status
        if self.showing:
            return "still private"
        return "nothing left" if self.covered_share > MAX_COVERED else "painted"

    @cached_property
    def shows_again(self) -> list[str]:
        """The kinds that the accepted copy hid, and that would show now."""
        proposed = [region.as_region() for region in self.found_regions]
        unmoved = [region for region in proposed if region in self.painted]
        return [
            region.kind
            for region in not_hidden(self.decision.painted, self.painted)
            if painted_share(
                region.box, [r for r in unmoved if r.kind == region.kind], region.outline
            )
            < MIN_SHARE_UNDER_THE_SAME_COVER
        ]

    @cached_property
    def newly_private(self) -> list[str]:
        """The kinds that the user did not know of when they accepted it."""
        if self.decision.choice != "accepted" or self.proposal is None:
            return []
        outcome = self.proposal.outcome
        # What was covered and is now left alone is not new. It shows again.
        was_covered = {region.kind for region in self.decision.painted}
        findings = outcome.failed + [f for f in outcome.left if f.kind not in was_covered]
        if not self.decision.was_private:
            findings += [finding for finding in outcome.covered if reaches(finding.level)]
        return [finding.kind for finding in findings if finding.kind not in self.decision.showing]

    @property
    def state(self) -> State:
        if self.decision.choice == "left out":
            return "left out"
        holds = self.decision.choice == "accepted" and not (self.shows_again or self.newly_private)
        return "accepted" if holds else "undecided"

    def acceptance(self, plan: str = "") -> Decision:
        assert self.proposal
        showing = [finding.kind for finding in self.proposal.showing]
        return Decision("accepted", plan, self.painted, showing, self.proposal.is_private)

    def original_at(self, path: str) -> Original | None:
        return next((each for each in self.originals if each.path == path), None)

    def with_original(self, original: Original) -> "Record":
        others = [each for each in self.originals if each.path != original.path]
        files = list(dict.fromkeys([*self.files, original.sha256]))
        return replace(self, originals=[*others, original], files=files)

    def _user_hides(self, finding: Finding) -> bool:
        added = [region for thing in self.edits.added for region in thing.paint]
        box = finding.box or (0, 0, *self.size)
        return bool(added) and painted_share(box, added) >= MIN_SHARE_OF_A_HIDDEN_FINDING


def not_hidden(regions: Sequence[Region], painted: Sequence[Region]) -> list[Region]:
    """Those of which any part lies outside the paint."""
    same = set(painted)
    return [
        region
        for region in regions
        if region not in same and painted_share(region.box, painted, region.outline) < 1
    ]
