"""What the page is told of each photo: data, and the card that parts.html makes of it."""

from pathlib import Path
from typing import Any

from privlens.review.editing import Editing, as_seen
from privlens.review.lessons import Lessons
from privlens.review.pictures import SIDES
from privlens.review.session import Item, Session
from privlens.review.writing import Writing
from privlens.scanning.output.cards import environment
from privlens.scanning.output.terminal import printable
from privlens.sharing.edits import Switch
from privlens.sharing.opening import other_files
from privlens.sharing.record import Record, not_hidden

FOLDER = Path(__file__).parent


class Views:
    def __init__(
        self, session: Session, editing: Editing, lessons: Lessons, writing: Writing
    ) -> None:
        self._session = session
        self._editing = editing
        self._lessons = lessons
        self._writing = writing
        self._templates = environment(FOLDER)
        self._parts: Any = self._templates.get_template("parts.html").module

    def page(self) -> str:
        return self._templates.get_template("page.html").render(
            out=str(self._session.setup.options.out),
            profile=str(self._lessons.profile),
            large_side=SIDES["large"],
        )

    def changes(self, since: int) -> dict[str, Any]:
        """The state of the whole, and the photos that have changed after that revision."""
        session = self._session
        writing = dict(vars(self._writing.progress))  # first: the photos are at least as new
        session.refresh_all()
        others = other_files(session.records)
        with session.lock:
            changed = [item for item in session.items if item.changed_at > since]
            return {
                "revision": session.revision,
                "total": len(session.setup.listing.names),
                "waiting": sum(item.is_waiting for item in session.items),
                "failure": printable(session.failure),
                "writing": writing | {"troubles": list(map(printable, writing["troubles"]))},
                "otherFiles": len(others),
                "anOtherFile": printable(others[0].name) if others else None,
                "lesson": self._lesson(),
                "photos": list(map(self.photo, changed)),
            }

    def photo(self, item: Item) -> dict[str, Any]:
        session = self._session
        record, result = session.record(item), session.verdict(item)
        in_the_folder = self._in_the_folder(item, record)
        section = _section(item, record, bool(in_the_folder["copies"]))
        steps = session.due(item)
        facts = {
            "id": item.number,
            "changedAt": item.changed_at,
            "section": section,
            "name": printable(str(item.source or next(iter(in_the_folder["copies"]), ""))),
            "picture": item.picture,
            "seen": as_seen(record),
            "size": record.size,
            "level": result.level or "unreadable",
            "verdict": result.verdict,
            "kinds": list(dict.fromkeys(finding.kind for finding in result.findings)),
            "isReady": item.is_ready,
            "canBeEdited": section == "photos" and not item.error,
            "decision": record.state
            if (item.picture and not item.error) or section == "folder"
            else None,
            "due": steps[0].action if steps else None,
            "inTheFolder": in_the_folder,
            **_about_the_copy(item, record),
            # An address changes with its picture, so that the page knows when to load it again.
            "original": f"photos/{item.number}/original?of={(item.picture or '')[:16]}",
            "copy": f"photos/{item.number}/copy?of={as_seen(record)}",
        }
        card = self._parts.card if section == "photos" else self._parts.card_in_the_folder
        return facts | {"card": str(card(result, facts)) if section else ""}

    def detail(self, item: Item) -> dict[str, Any]:
        """For the editor."""
        with self._session.lock:
            self._session.refresh(item)
            record, photo = self._session.record(item), self.photo(item)
            history = self._editing.histories[record.picture]
            return photo | {
                "about": str(self._parts.about(self._session.verdict(item), photo)),
                "switches": list(map(_switch, record.switches)),
                "hasEdits": bool(record.edits),
                "canUndo": bool(history.past),
                "canRedo": bool(history.future),
                "lessonOffered": self._lessons.offered(item),
            }

    def _in_the_folder(self, item: Item, record: Record) -> dict[str, Any]:
        folder, wish = self._session.folder, self._session.wish(item)
        copies = folder.copies_of(record)
        current = wish and folder.current_copy(record, wish)
        wished_name = (
            self._session.setup.listing.names[item.source].as_posix() if item.source else None
        )
        name = current.name if current else wished_name
        return {
            "copies": [copy.name for copy in copies],
            "hash": copies[0].sha256[:16] if copies else None,
            "isAsShown": bool(current),
            "showsMore": bool(wish)
            and not all(folder.hides_enough(copy, record) for copy in copies),
            "isNotOurs": any(not copy.is_ours for copy in copies),
            "stranger": name
            if name and not copies and folder.is_taken_by_a_stranger(name)
            else None,
            "newName": name
            if item.source and name and not str(item.source).endswith(name)
            else None,
        }

    def _lesson(self) -> dict[str, Any] | None:
        lesson, profile = self._lessons.last, self._session.setup.judge.profile
        if lesson is None or profile is None:
            return None
        changes = self._lessons.changes()
        result = self._session.verdict(lesson.item)
        answer = self._parts.lesson(lesson.item, result, changes, *profile.leanings())
        return {"id": lesson.item.number, "answer": str(answer)}


def _section(item: Item, record: Record, has_copies: bool) -> str | None:
    """Among the "photos", or the other copies in the "folder", or not on the page."""
    if item.source is None or item.error:
        return "folder" if has_copies else "photos" if item.source else None
    is_known = record.proposal and record.proposal.weighed and record.original_at(item.path)
    return "photos" if is_known else None


def _about_the_copy(item: Item, record: Record) -> dict[str, Any]:
    """As it would be written now. An edited copy is not checked again."""
    if item.error or record.proposal is None or item.source is None:
        return {"status": "not copied", "error": item.error, "trouble": item.trouble}
    status = "edited" if record.status == "painted" else record.status
    return {
        "status": "being looked at again" if item.is_waiting else status,
        "trouble": item.trouble,
        "coveredShare": record.covered_share if record.status == "nothing left" else None,
        "stillShows": [finding.kind for finding in record.showing],
        "shownByChoice": [
            each.thing.kind for each in record.switches if _is_listed_as_shown(each, record)
        ],
        "showsAgain": record.shows_again,
        "newlyPrivate": record.newly_private,
        "isLost": record.decision.choice == "lost",
        "isRetouched": record.decision.choice == "retouched",
        "losses": record.proposal.outcome.notes,
        "leavesTextReadable": record.proposal.leaves_text_readable,
    }


def _is_listed_as_shown(switch: Switch, record: Record) -> bool:
    """A person's face goes without saying, and a cover that was only enlarged shows nothing."""
    off = {each.thing.id for each in record.switches if not each.is_on}
    if switch.is_on or switch.owner in off:
        return False
    return switch.is_kept or bool(not_hidden([*switch.thing.paint], record.painted))


def _switch(switch: Switch) -> dict[str, Any]:
    thing = switch.thing
    return {
        "id": thing.id,
        "kind": thing.kind,
        "part": thing.part,
        "box": thing.box,
        "regions": [{"box": region.box, "outline": region.outline} for region in thing.regions],
        "isFound": switch.is_found,
        "isOn": switch.is_on,
        "isDoubtful": thing.is_doubtful,
        "owner": switch.owner,
    }
