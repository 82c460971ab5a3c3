"""`privlens clean`: scan, cover, scan the copy, and say what is left."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from privlens.core.boxes import Box
from privlens.core.errors import PrivlensError
from privlens.core.geometry import share_inside
from privlens.images.covering import Copy, covered_copy
from privlens.images.photos import UnreadablePhoto, opened, read_photo
from privlens.scan.copies import Planned, remove_leftovers, write_new
from privlens.scan.grading import MAYBE
from privlens.scan.journal import Journal
from privlens.scan.judges import Graded
from privlens.scan.regions import regions_of
from privlens.scan.result import CleanResult, Finding, reaches
from privlens.scan.scanner import Examined, Examiner, known_kinds
from privlens.scan.sight import Sight

PRIVATE, NONE = "private", "none"  # for `hide`: whatever makes a photo private, and nothing
# Covering changes what the networks see, so a copy's scan may find more to cover.
MOST_ROUNDS = 3
UNDER_THE_FILL = 0.9  # a finding that lies this far within a filled region is the fill itself


@dataclass
class Covering:
    findings: list[Finding] = field(default_factory=list)
    regions: list[Box] = field(default_factory=list)

    def uncovered(self, boxes: Iterable[Box], share: float = UNDER_THE_FILL) -> list[Box]:
        return [b for b in boxes if all(share_inside(b, r) < share for r in self.regions)]


class Cleaner:
    def __init__(self, judge: Graded, hide: str | Iterable[str], keep: str | Iterable[str]) -> None:
        self._hide = known_kinds(hide, [*judge.kinds, PRIVATE, NONE]) or frozenset([PRIVATE])
        self._keep = known_kinds(keep, judge.kinds)
        if NONE in self._hide and len(self._hide) > 1:
            raise PrivlensError("hide 'none' cannot go together with other kinds to hide")
        if both := self._hide & self._keep:
            raise PrivlensError(f"'{min(both)}' is both to be hidden and to be kept")
        self._judge, self._examiner = judge, Examiner(judge, self._keep)

    def clean(self, plan: list[Planned]) -> Iterator[CleanResult]:
        folder = os.path.commonpath([target.resolve() for _, target in plan])
        journal = Journal([folder, sorted(self._hide), sorted(self._keep), self._judge.choices])
        remove_leftovers(plan)

        def work(eyes: Any, batch: list[Planned]) -> list[CleanResult]:
            return [journal.recall(each) or self._clean(eyes, each, journal) for each in batch]

        yield from self._judge.runner.map(work, plan)
        journal.close()

    def _clean(self, eyes: Any, planned: Planned, journal: Journal) -> CleanResult:
        source, target = planned
        try:
            copy, covering, left, notes = self._mended(eyes, planned)
        except UnreadablePhoto as error:
            return CleanResult(str(source), None, "not copied", [], [], [str(error)])
        try:
            refusal = "" if write_new(target, copy.data) else "another file is there already"
        except OSError as error:
            refusal = error.strerror or str(error)
        if refusal:
            return CleanResult(str(source), None, "not copied", [], [], [f"{target}: {refusal}"])
        status: Any = "still private" if left else "clean"
        result = CleanResult(str(source), str(target), status, covering.findings, left, notes)
        journal.record(planned, result)
        return result

    def _mended(
        self, eyes: Any, planned: Planned
    ) -> tuple[Copy, Covering, list[Finding], list[str]]:
        read_photo(planned.source, side=64)  # refuses a video or a damaged file before it is read
        with opened(planned.source) as stream:
            data = stream.read()
        covering, redraw = Covering(), False
        copy = covered_copy(data, [])
        # The first scan is of the bare copy, so that a photo with nothing to cover needs no second.
        for round_ in range(MOST_ROUNDS + 1):
            (examined,) = self._examiner.examine(eyes, [copy.data])
            if examined.sight is None or examined.result.verdict == "unreadable":
                raise UnreadablePhoto(examined.result.reasons[0])
            hides_more = examined.hides_something_private and not redraw and NONE not in self._hide
            if round_ == MOST_ROUNDS or not (self.cover(examined, covering) or hides_more):
                break
            copy, redraw = covered_copy(data, covering.regions, redraw=True), True
        notes = [f"only the first of its {copy.dropped_frames + 1} pictures is copied"]
        return copy, covering, self._left(examined, covering), notes * bool(copy.dropped_frames)

    def cover(self, examined: Examined, covering: Covering) -> bool:
        """Adds what is to be hidden and still shows. Returns whether there was any."""
        sight, before = examined.sight, Covering(regions=[*covering.regions])
        assert sight
        for finding in self._to_hide(examined.result.findings, sight):
            if finding.box and not before.uncovered([finding.box]):
                continue
            regions = regions_of(finding, sight, self._keep)
            if before.uncovered(regions):
                covering.regions += covering.uncovered(regions, share=1)
                covering.findings += [finding] * (finding not in covering.findings)
        return covering.regions != before.regions

    def _to_hide(self, findings: list[Finding], sight: Sight) -> list[Finding]:
        chosen = [
            finding
            for finding in findings
            if finding.kind in self._hide or (PRIVATE in self._hide and reaches(finding.level))
        ]
        named = self._hide - {finding.kind for finding in chosen}  # such as dogs, or all text
        boxes = (box for box in (*sight.objects, *sight.read) if box.category in named)
        chosen += [Finding(box.category, "none", box[2:]) for box in boxes]
        return chosen + [
            Finding(n, "none") for n in sorted(named) if sight.concepts.get(n, 0) >= MAYBE
        ]

    def _left(self, examined: Examined, covering: Covering) -> list[Finding]:
        """A blanked passport still looks like a passport. That does not count, as long as all
        that could be read on it is covered."""
        sight, covered = examined.sight, {finding.kind for finding in covering.findings}
        assert sight

        def shows(finding: Finding) -> bool:
            if finding.box:
                return bool(covering.uncovered([finding.box]))
            is_mended = finding.kind in covered and not examined.hides_something_private
            return not is_mended or bool(covering.uncovered(regions_of(finding, sight, self._keep)))

        return [f for f in examined.result.findings if reaches(f.level) and shows(f)]
