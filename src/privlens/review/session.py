"""A review's photos, and the scan that keeps their records current. It stores nothing of its own.

Requests come from several threads, and `clean` may change a record meanwhile. So a photo's state is
always read from its record, and `refresh` notices what has changed.
"""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.files import status_on_disk
from privlens.images.photos import UnreadablePhoto
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import Judgement
from privlens.scanning.results import ScanResult
from privlens.scanning.sources import contents_beside
from privlens.scanning.verdicts import verdict_of, with_its_name
from privlens.sharing.folder import Folder, Step, Wish
from privlens.sharing.looking import look_at
from privlens.sharing.opening import follow_moved_copies
from privlens.sharing.originals import OriginalFile, path_of
from privlens.sharing.proposing import for_grading
from privlens.sharing.record import Original, Record
from privlens.sharing.records import Records
from privlens.sharing.setup import Setup
from privlens.vision.finder import Finder, observe


class Outdated(PrivlensError):
    """The request is about a state of the photo that has passed."""


@dataclass(eq=False)
class Item:
    number: int  # its id on the page
    source: Path | None  # None for a copy whose original is not in this review
    path: str = ""  # the source's, as a record has it
    picture: str | None = None  # None until the source has been read
    status: tuple[int, ...] = ()  # of the source, when it was last read
    error: str = ""  # why it could not be looked at
    is_waiting: bool = False  # to be looked at
    trouble: str = ""  # why its copy was not written or removed
    noticed: object = None  # all that its card was last made from
    changed_at: int = 0  # the session's revision

    @property
    def is_ready(self) -> bool:
        return bool(self.source and self.picture and not self.error and not self.is_waiting)


class Session:
    def __init__(self, setup: Setup, records: Records) -> None:
        self.setup = setup
        self.records = records
        self.folder = Folder(records, setup.listing, setup.finish, writes_undecided=False)
        self.lock = threading.RLock()
        self.revision = 0
        self.failure = ""
        self.is_stopped = False
        self.items = [
            Item(n, source, path_of(source)) for n, source in enumerate(setup.listing.names)
        ]
        self._folders = {path for path in setup.options.paths or () if path.is_dir()}
        self._queue = deque[Item]()
        self._wake = threading.Event()
        for item in self.items:
            record = records.of_file(item.path)
            if record and (original := record.original_at(item.path)):
                item.picture = record.picture
                item.status = original.status
        self.refresh_all()

    def record(self, item: Item) -> Record:
        return self.records.get(item.picture or "")

    def original(self, item: Item) -> Original | None:
        return self.record(item).original_at(item.path)

    def wish(self, item: Item) -> Wish | None:
        original = self.original(item)
        if item.is_ready and item.source and original:
            return self.folder.wish(item.source, original)
        return None

    def due(self, item: Item) -> list[Step]:
        return self.folder.due(self.record(item), self.wish(item))

    def verdict(self, item: Item) -> ScanResult:
        """As `scan` gives it with the present profile."""
        record, original = self.record(item), self.original(item)
        if item.error or not (original and record.proposal and record.proposal.weighed):
            return ScanResult(str(item.source), "unreadable", [item.error], [], [])
        judge = self.setup.judge

        def hidden() -> Iterator[tuple[str, Judgement]]:
            yield from ((place, judge.weigh(evidence, ())) for place, evidence in original.hidden)
            if original.hidden_trouble:
                raise UnreadablePhoto(original.hidden_trouble)

        shown = judge.weigh(record.proposal.weighed[0], (), record.files)
        result = verdict_of(str(item.source), shown, hidden(), original.facts, judge)
        return with_its_name(result, self.setup.kinds_in_a_name, (), self._folders)

    def refresh(self, item: Item) -> None:
        """Has it looked at again if need be, and tells the page if anything has changed."""
        with self.lock:
            record = self.record(item) if item.picture else None
            names = [copy.name for copy in record.copies] if record else []
            if item.source:
                names.append(self.setup.listing.names[item.source].as_posix())
            in_the_folder = [status_on_disk(self.folder.path / name) for name in names]
            status = status_on_disk(item.source) if item.source else ()
            state = [record, self.setup, status, in_the_folder, item.trouble, item.error]
            if item.noticed == [*state, item.is_waiting]:
                return
            if item.source and not item.is_waiting and self._needs_a_look(item, status):
                item.is_waiting = True
                self._queue.append(item)
                self._wake.set()
            item.noticed = [*state, item.is_waiting]
            self.revision += 1
            item.changed_at = self.revision

    def refresh_all(self) -> None:
        records = self.records.all()
        if any(len(self.folder.copies_of(each)) < len(each.copies) for each in records):
            follow_moved_copies(self.records)
        for item in self.items:
            self.refresh(item)
        with self.lock:
            if not any(item.is_waiting and not item.picture for item in self.items):
                shown = {item.picture for item in self.items}
                for record in records:
                    if record.picture not in shown and self.folder.copies_of(record):
                        self.items.append(Item(len(self.items), None, picture=record.picture))
                        self.refresh(self.items[-1])

    def look_first_at(self, item: Item) -> None:
        with self.lock:
            if item in self._queue:
                self._queue.remove(item)
                self._queue.appendleft(item)

    def scan_until_stopped(self) -> None:
        try:
            while not self.is_stopped:
                self._wake.clear()
                deque(self.setup.judge.map(self._scan, self._waiting()), maxlen=0)
                self._wake.wait()
        except (PrivlensError, OSError, MemoryError) as error:
            self.failure = f"Scanning has stopped: {in_one_line(error)}"
        except BaseException:
            self.failure = "Scanning has stopped. The terminal says why"
            raise

    def stop(self) -> None:
        self.is_stopped = True
        self._wake.set()

    def _needs_a_look(self, item: Item, status: tuple[int, ...]) -> bool:
        if status != item.status:
            return True
        if item.error:
            return False
        original = self.original(item)
        is_seen_whole = original is not None and original.hidden_options == self.setup.key
        return not (is_seen_whole and self.setup.is_current(self.record(item)))

    def _waiting(self) -> Iterator[Item]:
        while self._queue and not self.is_stopped:
            with self.lock:
                item = self._queue.popleft()
            yield item

    def _scan(self, finder: Finder, items: list[Item]) -> list[None]:
        for item in items:
            if self.is_stopped:
                break
            assert item.source
            status = status_on_disk(item.source)
            picture, error = item.picture, ""
            try:
                picture = self._look(OriginalFile(item.source), finder)
            except UnreadablePhoto as cause:
                error = str(cause)
            with self.lock:
                item.picture = picture
                item.status = status
                item.error = error
                item.is_waiting = False
                item.noticed = None
                self.refresh(item)  # a lesson may have come meanwhile
                for other in self.items[len(self.setup.listing.names) :]:
                    if other.picture == picture:  # its copy has an original again
                        other.picture = None
                        self.refresh(other)
        return []

    def _look(self, file: OriginalFile, finder: Finder) -> str:
        """Returns its picture's id."""
        setup = self.setup
        record = look_at(file, setup, self.records, finder).record
        original = record.original_at(file.path)
        if original and original.hidden_options != setup.key:
            hidden: list[tuple[str, Evidence]] = []
            trouble = ""
            try:
                for place, photo in contents_beside(
                    file.picture.shown, file.data
                ).hidden_pictures():
                    evidence = setup.judge.evidence(observe(finder, [photo])[0])
                    hidden.append((place, for_grading(evidence)))
            except UnreadablePhoto as error:
                trouble = str(error)
            seen = replace(
                original, hidden=hidden, hidden_trouble=trouble, hidden_options=setup.key
            )
            self.records.change(record.picture, lambda each: each.with_original(seen))
        return record.picture
