"""The last step of `clean`: each record goes to the folder, and the result is put in words."""

import logging
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import NamedTuple

from privlens.core.errors import PrivlensError
from privlens.images.copies import Finish
from privlens.scanning.kinds import kind_named
from privlens.scanning.output.terminal import printable
from privlens.scanning.results import Finding
from privlens.sharing import recording
from privlens.sharing.folder import Folder, Painter, Settled, Wish
from privlens.sharing.options import Options
from privlens.sharing.originals import path_of
from privlens.sharing.plan import PlannedPhoto, Stated
from privlens.sharing.record import Copy, Record
from privlens.sharing.records import Records
from privlens.sharing.results import CleanResult
from privlens.sharing.targets import Listing

log = logging.getLogger(__name__)
DECIDE = "Decide on it in `privlens review`"


class Cleaned(NamedTuple):
    result: CleanResult
    entry: PlannedPhoto  # for `--record`


class Delivery:
    def __init__(
        self, options: Options, records: Records, listing: Listing, finish: Finish
    ) -> None:
        self._options = options
        self._records = records
        self._listing = listing
        self._folder = Folder(records, listing, finish, writes_undecided=True)
        self._out = None if options.dry_run else options.out
        self._settled: set[str] = set()
        self._outdated: list[str] = []  # why a copy that had to change or go is still there

    def deliver(self, source: Path, record: Record, paint: Painter) -> Cleaned:
        original = record.original_at(path_of(source))
        assert original
        wish = self._folder.wish(source, original)
        settled, copy = Settled(), None
        if self._out:
            settled = self._settle(record.picture, wish, paint)
            record = self._records.get(record.picture)
        entry = recording.planned(source, self._listing.names[source], record, original)
        if not self._folder.may_be_written(record):
            return Cleaned(
                self._refused(source, record, settled), recording.withheld(entry, record)
            )
        if self._out:
            copy = self._folder.current_copy(record, wish)
            if copy is None:
                notes = settled.troubles + self._about_earlier_copies(record, settled)
                return Cleaned(CleanResult(str(source), None, "not copied", [], [], notes), entry)
        return Cleaned(self._written(source, record, wish, copy, settled), entry)

    def without_a_copy(self, source: Path, why: str, record: Record | None = None) -> Cleaned:
        notes = [why]
        if self._out and record:
            settled = self._settle(record.picture)
            notes += settled.troubles
            notes += self._about_earlier_copies(self._records.get(record.picture), settled)
        result = CleanResult(str(source), None, "not copied", [], [], notes)
        return Cleaned(result, recording.unreadable(source, self._listing.names[source], why))

    def results(
        self, cleaned: Iterable[Cleaned], stated: Stated, versions: dict[str, str]
    ) -> Generator[CleanResult, None, None]:
        entries: list[PlannedPhoto] = []
        path = self._options.record
        try:
            for result, entry in cleaned:
                entries += [entry] if path else []
                yield result
        except (KeyboardInterrupt, GeneratorExit):
            # A part does not replace a whole. The records keep the work in any case.
            if path and entries and not path.exists():
                recording.write_record(path, entries, stated, versions)
            raise
        if self._out:
            self._settle_the_others()
        if path:
            recording.write_record(path, entries, stated, versions)
        if self._outdated:
            raise PrivlensError(
                f"{self._out}: do not share this folder yet. It holds a copy that had to be "
                f"changed or removed: {printable('; '.join(self._outdated))}"
            )

    def _settle(
        self, picture: str, wish: Wish | None = None, paint: Painter | None = None
    ) -> Settled:
        settled = self._folder.settle(picture, wish, paint)
        self._settled.add(picture)
        if settled.troubles and self._folder.our_copies_of(self._records.get(picture)):
            self._outdated += settled.troubles
        return settled

    def _settle_the_others(self) -> None:
        """A review may have ended before its decisions reached the folder."""
        for record in self._records.all():
            if record.picture not in self._settled:
                for step in self._settle(record.picture).done:
                    done = "removed" if step.action == "remove" else "covered further"
                    log.warning("%s: %s, as you decided in a review", printable(step.name), done)

    def _written(
        self, source: Path, record: Record, wish: Wish, copy: Copy | None, settled: Settled
    ) -> CleanResult:
        assert record.proposal
        covered = _covered(record)
        notes = _notes(record, copy) + settled.troubles
        if record.status == "nothing left":
            how_much = f"{record.covered_share:.0%} of the picture is covered"
            notes.insert(0, f"{how_much}. To leave more, try {_keeping(covered)}")
        name = copy.name if copy else wish.name
        if wish.telling_name:
            kinds = self._listing.renamed[source][1]
            covered += [Finding(kind, kind_named(kind).level) for kind in kinds]
            notes.append(
                f"its path holds a finding ({', '.join(kinds)}), so the copy is called {name}"
            )
        if name != wish.name and (self._folder.path / wish.name).exists():
            notes.append(f"{wish.name} is another picture's copy, and stays. This is {name}")
        path = str(self._out / name) if self._out else None
        share = round(record.covered_share, 3)
        return CleanResult(
            str(source), path, record.status, covered, record.showing, notes, [], share
        )

    def _refused(self, source: Path, record: Record, settled: Settled) -> CleanResult:
        assert record.proposal
        notes = settled.troubles + self._about_earlier_copies(record, settled)
        if record.decision.choice != "none":
            return CleanResult(str(source), None, "not copied", [], [], [_why_not(record), *notes])
        outcome = record.proposal.outcome
        if self._options.plan:
            how = 'set "withheld" to false'
        elif all(finding.kind == "photo" for finding in outcome.failed):  # by the profile alone
            how = "use `privlens review`"
        else:
            how = f"add {_keeping(outcome.failed)}"
        notes.insert(0, f"no copy is written. To accept it as it is, {how}")
        share = round(record.covered_share, 3)
        return CleanResult(
            str(source), None, "still private", _covered(record), outcome.left, notes,
            outcome.failed, share,
        )  # fmt: skip

    def _about_earlier_copies(self, record: Record, settled: Settled) -> list[str]:
        notes = ["its earlier copy is removed" for step in settled.done if step.action == "remove"]
        if self._out:
            notes += [
                f"{self._out / c.name} stays as it is" for c in self._folder.copies_of(record)
            ]
        return notes


def _why_not(record: Record) -> str:
    decision = record.decision
    if decision.choice == "left out":
        return f"you left it out, in {Path(decision.plan).name or 'a review'}"
    if decision.choice == "taken back":
        return f"you took back your acceptance. {DECIDE}"
    if decision.choice == "lost":
        return f"its record was damaged, so your edits and decision are lost. {DECIDE}"
    if decision.choice == "retouched":
        return f"it has been retouched or turned since you covered it or left it out. {DECIDE}"
    if not record.shows_again:
        return f"more was found since you accepted it ({_listed(record.newly_private)}). {DECIDE}"
    kinds = _listed(record.shows_again)
    return f"it would show what the copy that you accepted hides ({kinds}). {DECIDE}"


def _covered(record: Record) -> list[Finding]:
    assert record.proposal
    if not record.is_edited and record.status != "painted":
        return [*record.proposal.outcome.covered]
    things = (switch.thing for switch in record.switches if switch.is_on)
    return [Finding(thing.kind, thing.level, thing.box) for thing in things]


def _notes(record: Record, copy: Copy | None) -> list[str]:
    assert record.proposal
    proposal = record.proposal
    notes = proposal.weighed[0].notes() if proposal.weighed else []
    notes += copy.losses if copy else proposal.outcome.notes
    if proposal.leaves_text_readable:
        notes.append("the other text stays readable. To cover it all, add --hide private,text")
    if shown := [switch.thing.kind for switch in record.switches if not switch.is_on]:
        notes.append(f"shown by your choice: {_listed(shown)}")
    return notes


def _keeping(findings: list[Finding]) -> str:
    kinds = dict.fromkeys(finding.kind.replace(" ", "-") for finding in findings)
    return f"--keep {','.join(kinds)}"


def _listed(kinds: list[str]) -> str:
    return ", ".join(dict.fromkeys(kinds))
