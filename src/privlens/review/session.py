"""A review's photos: scanning them in the background, and the user's edits, decisions and teaching.

Requests come from several threads. Every change to a photo is made under one lock, and is on disk
before it shows.
"""

import hashlib
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from privlens.sharing.choice import choose
from privlens.sharing.cleaner import plan_and_verify
from privlens.sharing.covering import LOCATING_CONFIDENCE
from privlens.sharing.options import Options, Setup
from privlens.sharing.plan import Outcome, PlannedPhoto, PlannedRegion
from privlens.sharing.stored_plans import fault_of
from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import source_digest, value_digest
from privlens.core.regions import PERSON
from privlens.images.metadata import POSITION as HAS_A_POSITION
from privlens.images.photos import UnreadablePhoto, photo_bytes
from privlens.review.entries import Decision, Entries, Entry, status_on_disk
from privlens.scanning.evidence import Evidence
from privlens.scanning.kinds import POSITION, kind_named
from privlens.scanning.results import Finding, ScanResult, highest
from privlens.scanning.teaching import Verdict, add_to_profile, example_of
from privlens.scanning.verdicts import with_findings
from privlens.vision.finder import Finder
from privlens.vision.text.kinds import TEXT


class Outdated(PrivlensError):
    """The request is about a state of the photo that has passed."""


@dataclass
class Item:
    number: int  # its id on the page
    source: Path
    entry: Entry | None = None
    is_waiting: bool = True  # to be scanned. Its entry, if it has one, is then an earlier state's
    version: int = 0  # of its regions and its decision
    changed_at: int = 0  # the session's revision
    trouble: str = ""  # why its copy was not written


class Session:
    def __init__(self, options: Options, profile: Path) -> None:
        assert options.out
        self.options, self.out, self.profile = options, options.out, profile
        self.setup = Setup(replace(options, profile=profile if profile.exists() else None))
        self.items = [
            Item(number, source) for number, source in enumerate(self.setup.listing.names)
        ]
        self.lock, self.revision, self.failure = threading.RLock(), 0, ""
        self._entries, self._queue = Entries(self.out), deque[Item]()
        self._wake, self._is_stopped = threading.Event(), False
        for item in self.items:
            item.entry = self._entries.read(item.source)
            if item.entry and item.entry.evidence and self._is_current(item):
                item.is_waiting = False
                self.touch(item)
            else:
                self._queue.append(item)

    def scan_until_stopped(self) -> None:
        try:
            while not self._is_stopped:
                self._wake.clear()
                deque(self.setup.judge.map(self._scan, self._waiting()), maxlen=0)
                self._wake.wait()
        except (PrivlensError, OSError, MemoryError) as error:
            self.failure = f"Scanning has stopped: {in_one_line(error)}"
        except BaseException:
            self.failure = "Scanning has stopped. The terminal says why"
            raise

    def stop(self) -> None:
        self._is_stopped = True
        self._wake.set()

    def look_for_changes(self) -> None:
        for item in self.items:
            if item.entry and item.entry.status_on_disk != status_on_disk(item.source):
                self._scan_again(item)

    def ready(self, item: Item) -> Entry:
        """Its entry, if that is of the file as it is now."""
        if item.entry and item.entry.status_on_disk != status_on_disk(item.source):
            self._scan_again(item)
        if item.is_waiting or item.entry is None:
            raise Outdated("This photo is being looked at again")
        return item.entry

    def data_of(self, item: Item) -> tuple[Entry, bytes]:
        entry, data = self.ready(item), photo_bytes(item.source)
        if hashlib.sha256(data).hexdigest() != entry.scanned.sha256:
            self._scan_again(item)
            raise Outdated("This photo has changed, and is looked at again")
        return entry, data

    def result_of(self, item: Item) -> ScanResult:
        """As `scan` would give it with today's profile, but for pictures that no copy holds."""
        assert item.entry and item.entry.scanned.outcome
        entry, name = item.entry, str(item.source)
        if entry.evidence is None:
            return ScanResult(name, "unreadable", item.entry.scanned.outcome.notes, [], [])
        findings, reasons, _ = self.setup.judge.weigh(entry.evidence, ())
        result = with_findings(
            ScanResult(name, "public", [], entry.evidence.notes(), []), findings, reasons
        )
        _, kinds = self.setup.listing.renamed.get(item.source, (None, []))
        beside = {kind: f"{kind} (in its path)" for kind in kinds}
        if HAS_A_POSITION in entry.scanned.metadata_removed:
            beside[POSITION] = HAS_A_POSITION
        for kind, reason in beside.items():
            result = with_findings(result, [Finding(kind, kind_named(kind).level)], [reason])
        return result

    def edit(self, item: Item, version: int, regions: list[PlannedRegion]) -> None:
        with self.lock:
            entry = self._unchanged(item, version)
            if entry.scanned.size is None:
                raise PrivlensError("This photo cannot be read, so it has no regions")
            for region in regions:
                if region not in entry.regions and (fault := fault_of(region, entry.scanned.size)):
                    raise PrivlensError(f"A region {fault}")
            edited = None if regions == entry.scanned.regions else regions
            self._save(item, entry.model_copy(update={"edited": edited}))

    def decide(self, versions: dict[int, int], decision: Decision) -> None:
        """For all these photos, by their numbers, or for none."""
        with self.lock:
            entries = {
                n: self._unchanged(self.items[n], version) for n, version in versions.items()
            }
            if decision == "accepted" and not all(entry.evidence for entry in entries.values()):
                raise PrivlensError("A photo that was not looked at can have no copy")
            for number, entry in entries.items():
                self._save(self.items[number], entry.model_copy(update={"decision": decision}))

    def teach(self, item: Item, verdict: Verdict) -> list[Item]:
        """Returns the photos whose verdicts have changed, itself among them if it has."""
        with self.lock:
            entry, judge = self.ready(item), self.setup.judge
            if entry.evidence is None or entry.scanned.sha256 is None:
                raise PrivlensError("A photo that was not looked at can teach nothing")
            if (level := highest(judge.rule.grade(entry.evidence))) == "high":
                raise PrivlensError("Teaching never hides a high finding")
            known = [each for each in self.items if each.entry and not each.is_waiting]
            before = list(map(self.result_of, known))
            example = example_of(entry.evidence, level, entry.scanned.sha256, verdict)
            judge.profile = add_to_profile(self.profile, [example]).with_kinds_of(
                judge.kinds, self.profile
            )
            self.setup.choice = choose(
                self.options.hide, self.options.keep, self.options.people, judge
            )
            changed = []
            for each, earlier in zip(known, before, strict=True):
                if (result := self.result_of(each)) != earlier:
                    changed += [each] if result.verdict != earlier.verdict else []
                    self.touch(each)
                if not self._is_current(each):
                    self._scan_again(each)
            return changed

    def note_written(self, item: Item, appearance: str, trouble: str) -> None:
        with self.lock:
            assert item.entry
            entry, item.trouble = item.entry.model_copy(update={"written": appearance}), trouble
            self._entries.write(item.source, entry)
            item.entry = entry
            self.touch(item)

    def touch(self, item: Item) -> None:
        """So that the page fetches its card again."""
        self.revision = item.changed_at = self.revision + 1

    def _unchanged(self, item: Item, version: int) -> Entry:
        entry = self.ready(item)
        if version != item.version:
            raise Outdated("This photo was changed meanwhile, perhaps in another window")
        return entry

    def _save(self, item: Item, entry: Entry) -> None:
        self._entries.write(item.source, entry)
        item.entry, item.version, item.is_waiting, item.trouble = entry, item.version + 1, False, ""
        self.touch(item)

    def _is_current(self, item: Item) -> bool:
        assert item.entry
        is_same_file = item.entry.status_on_disk == status_on_disk(item.source)
        return is_same_file and item.entry.planned_for == self._planned_for(item.entry.evidence)

    def _planned_for(self, evidence: Evidence | None) -> str:
        """A profile counts only by what it does to this photo, or teaching would rescan all."""
        if evidence is None:
            return ""
        choice, has_people = self.setup.choice, any(r.kind == PERSON for r in evidence.candidates)
        findings = self.setup.judge.weigh(evidence, choice.keep).findings
        key = self.setup.key_but_for_the_profile
        return value_digest([key, list(map(repr, findings)), has_people and choice.hides_faces])

    def _scan_again(self, item: Item) -> None:
        with self.lock:
            if not item.is_waiting:
                item.is_waiting = True
                self._queue.appendleft(item)
                self.touch(item)
                self._wake.set()

    def _waiting(self) -> Iterator[Item]:
        while self._queue and not self._is_stopped:
            yield self._queue.popleft()

    def _scan(self, finder: Finder, items: list[Item]) -> list[None]:
        for item in items:
            while not self._is_stopped:
                profile, entry = self.setup.judge.profile, self._scanned(item, finder)
                with self.lock:
                    if profile is self.setup.judge.profile:  # or it was taught meanwhile
                        self._save(item, entry.after(item.entry))
                        break
        return []

    def _scanned(self, item: Item, finder: Finder) -> Entry:
        setup, status, earlier = self.setup, status_on_disk(item.source), item.entry
        try:
            data = photo_bytes(item.source)
            photo, _, shown = plan_and_verify(
                Path(), data, setup.choice, setup.finish, setup.judge, finder
            )
        except UnreadablePhoto as error:
            outcome = Outcome(status="not copied", notes=[str(error)])
            photo = PlannedPhoto(path="", regions=[], withheld=True, outcome=outcome)
            # Its edits wait for it: a disk may be back, or a network.
            if earlier and source_digest(item.source) in (None, earlier.scanned.sha256):
                photo = earlier.scanned.model_copy(update={"outcome": outcome, "withheld": True})
            return Entry(status_on_disk=status, planned_for="", scanned=photo)
        evidence = _for_grading(shown.evidence)
        return Entry(
            status_on_disk=status,
            planned_for=self._planned_for(evidence),
            scanned=photo,
            evidence=evidence,
        )


def _for_grading(evidence: Evidence) -> Evidence:
    """Without what no verdict depends on."""
    return replace(
        evidence,
        candidates=[r for r in evidence.candidates if r.confidence >= LOCATING_CONFIDENCE],
        text=[region for region in evidence.text if region.kind != TEXT],
    )
