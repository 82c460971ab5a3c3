"""Writes the accepted copies into the folder to share, and takes back those that are left out."""

import threading
from dataclasses import dataclass, field

from privlens.sharing import ledger
from privlens.sharing.options import versions
from privlens.sharing.plan import Outcome, PlannedPhoto, write_record
from privlens.sharing.runs import deliver
from privlens.sharing.stored_plans import paint_as_planned
from privlens.core.errors import PrivlensError, in_one_line
from privlens.review.entries import Entry
from privlens.review.session import Item, Outdated, Session


@dataclass
class Progress:
    total: int = 0
    done: int = 0
    written: int = 0
    removed: int = 0
    troubles: list[str] = field(default_factory=list)
    is_running: bool = False


class Sharing:
    def __init__(self, session: Session) -> None:
        self._session, self.progress = session, Progress()

    def has_a_copy(self, item: Item) -> bool:
        """In the folder to share, whoever has put it there."""
        return (self._session.out / self._session.setup.listing.names[item.source]).exists()

    def is_written(self, item: Item) -> bool:
        """As it is shown now."""
        return bool(
            item.entry and item.entry.written == item.entry.appearance and self.has_a_copy(item)
        )

    def is_due(self, item: Item) -> bool:
        if item.is_waiting or item.entry is None:
            return False
        if item.entry.decision == "accepted":
            return not self.is_written(item)
        return item.entry.decision == "left out" and self.has_a_copy(item)

    def start(self) -> None:
        """With the photos as they are at this moment. It goes on in the background."""
        with self._session.lock:
            if self.progress.is_running:
                raise Outdated("The copies are being written already")
            self._session.look_for_changes()
            due = [(item, item.entry) for item in self._session.items if self.is_due(item)]
            self.progress = Progress(len(due), is_running=True)
        threading.Thread(target=self._write_all, args=[due]).start()

    def _write_all(self, due: list[tuple[Item, Entry]]) -> None:
        try:
            for item, entry in due:
                self._write(item, entry)
                self.progress.done += 1
            self._record()
        except (PrivlensError, OSError, MemoryError) as error:
            self.progress.troubles.append(in_one_line(error))
        finally:
            self.progress.is_running = False

    def _write(self, item: Item, entry: Entry) -> None:
        session, is_accepted = self._session, entry.decision == "accepted"
        if is_accepted:
            photo, copy = paint_as_planned(item.source, entry.planned(), session.setup.finish)
        else:
            photo, copy = _withheld(entry), b""
        is_corrected = entry.edited is not None or entry.scanned.withheld
        key = ledger.BY_HAND if is_corrected else "a review"
        _, result = deliver(item.source, session.setup.listing, photo, copy, session.options, key)
        succeeded = bool(result.copy) if is_accepted else not self.has_a_copy(item)
        trouble = "" if succeeded else "; ".join(result.notes)
        session.note_written(item, entry.appearance if result.copy else "", trouble)
        if not succeeded:
            self.progress.troubles.append(f"{item.source}: {trouble}")
        elif is_accepted:
            self.progress.written += 1
        else:
            self.progress.removed += 1

    def _record(self) -> None:
        """A plan from which `clean --plan` paints the accepted copies again."""
        session, photos = self._session, []
        for item in session.items if session.options.record else ():
            if entry := item.entry:
                is_accepted = entry.decision == "accepted" and not item.is_waiting
                name = session.setup.listing.names[item.source].as_posix()
                photo = entry.planned() if is_accepted else _withheld(entry)
                photos.append(
                    photo.model_copy(update={"path": str(item.source), "copy_name": name})
                )
        if session.options.record and photos:
            write_record(session.options.record, photos, session.setup.stated, versions())


def _withheld(entry: Entry) -> PlannedPhoto:
    return entry.planned().model_copy(
        update={"withheld": True, "outcome": Outcome(status="not copied")}
    )
