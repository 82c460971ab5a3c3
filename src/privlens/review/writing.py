"""The Write button: has the folder settle each photo that is due, in the background."""

import threading
from dataclasses import dataclass, field

from privlens.core.errors import PrivlensError, in_one_line
from privlens.core.regions import Region
from privlens.images.copies import Copy, make_copy
from privlens.review.session import Item, Outdated, Session
from privlens.sharing import recording
from privlens.sharing.originals import OriginalFile
from privlens.sharing.setup import versions


@dataclass
class Progress:
    total: int = 0
    done: int = 0
    written: int = 0
    removed: int = 0
    troubles: list[str] = field(default_factory=list)
    is_running: bool = False


class Writing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread: threading.Thread | None = None
        self.progress = Progress()

    def due(self) -> list[Item]:
        self._session.refresh_all()
        return [item for item in self._session.items if self._session.due(item)]

    def start(self) -> None:
        with self._session.lock:
            if self.progress.is_running:
                raise Outdated("The copies are being written already")
            self.progress = Progress(is_running=True)
            self._thread = threading.Thread(target=self._write_all)
            self._thread.start()

    def finish(self) -> None:
        """Once the session is stopped, it ends with the copy at hand."""
        if self._thread:
            self._thread.join()

    def _write_all(self) -> None:
        """It goes on until nothing is due, as the user may decide otherwise meanwhile."""
        session, failed = self._session, set()
        try:
            while due := [item for item in self.due() if item.number not in failed]:
                self.progress.total += len(due)
                for item in due:
                    if session.is_stopped:
                        return
                    if not self._write(item):
                        failed.add(item.number)
                    self.progress.done += 1
            self._record()
        except (PrivlensError, OSError, MemoryError) as error:
            self.progress.troubles.append(in_one_line(error))
        finally:
            self.progress.is_running = False

    def _write(self, item: Item) -> bool:
        """Returns whether all went well."""
        session = self._session
        session.refresh(item)
        wish = session.wish(item)

        def paint(regions: list[Region]) -> Copy:
            assert item.source and wish
            file = OriginalFile(item.source, wish.original.sha256)
            return make_copy(file.picture, regions, session.setup.finish)

        settled = session.folder.settle(item.picture or "", wish, paint if wish else None)
        actions = [step.action for step in settled.done]
        self.progress.removed += actions.count("remove")
        self.progress.written += any(action != "remove" for action in actions)
        self.progress.troubles += [
            f"{item.source or 'A copy'}: {each}" for each in settled.troubles
        ]
        item.trouble = "; ".join(settled.troubles)
        session.refresh(item)
        return not settled.troubles

    def _record(self) -> None:
        """A plan from which `clean --plan` paints the accepted copies again."""
        session, photos = self._session, []
        path = session.setup.options.record
        for item in session.items if path else ():
            if item.source:
                name = session.setup.listing.names[item.source]
                record, wish = session.record(item), session.wish(item)
                if wish is None:
                    photo = recording.unreadable(item.source, name, item.error or "not looked at")
                else:
                    photo = recording.planned(item.source, name, record, wish.original)
                    photo = (
                        photo if record.state == "accepted" else recording.withheld(photo, record)
                    )
                photos.append(photo)
        if path:
            recording.write_record(path, photos, session.setup.stated(), versions())
