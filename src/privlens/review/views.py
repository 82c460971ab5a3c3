"""What the page is told of each photo."""

from pathlib import Path
from typing import Any

from privlens.review.session import Item, Session
from privlens.review.sharing import Sharing
from privlens.scanning.output.cards import environment
from privlens.scanning.output.terminal import printable
from privlens.scanning.results import reaches

FOLDER = Path(__file__).parent


class Views:
    def __init__(self, session: Session, sharing: Sharing) -> None:
        self._session, self._sharing = session, sharing
        self._templates = environment(FOLDER)
        self._parts: Any = self._templates.get_template("parts.html").module

    def page(self) -> str:
        return self._templates.get_template("page.html").render(
            out=str(self._session.out), profile=str(self._session.profile)
        )

    def changes(self, since: int) -> dict[str, Any]:
        """The state of the whole, and the photos that have changed after that revision."""
        session = self._session
        session.look_for_changes()
        with session.lock:
            return {
                "revision": session.revision,
                "total": len(session.items),
                "waiting": sum(item.is_waiting for item in session.items),
                "failure": printable(session.failure),
                "writing": vars(self._sharing.progress),
                "photos": [self.photo(item) for item in session.items if item.changed_at > since],
            }

    def photo(self, item: Item) -> dict[str, Any]:
        assert item.entry
        entry, result = item.entry, self._session.result_of(item)
        status, remarks = self._about_the_copy(item)
        facts = {
            "id": item.number,
            "name": printable(str(item.source)),
            "version": item.version,
            "changedAt": item.changed_at,
            "level": result.level or "unreadable",
            "verdict": result.verdict,
            "kinds": list(dict.fromkeys(finding.kind for finding in result.findings)),
            "status": status,
            "decision": entry.decision,
            "isDue": self._sharing.is_due(item),
            "isReady": bool(entry.evidence) and not item.is_waiting,
            "size": entry.scanned.size,
            # An address changes with its picture, so that the page knows when to load it again.
            "original": f"photos/{item.number}/original?of={(entry.scanned.sha256 or '')[:16]}",
            "copy": f"photos/{item.number}/copy?of={entry.appearance}",
        }
        return facts | {"card": str(self._parts.card(result, facts, remarks))}

    def detail(self, item: Item) -> dict[str, Any]:
        """For the editor."""
        with self._session.lock:
            entry = self._session.ready(item)
            about = self._parts.about(self._session.result_of(item), *self._about_the_copy(item))
            return self.photo(item) | {
                "about": str(about),
                "regions": [region.model_dump() for region in entry.regions],
                "found": [region.model_dump() for region in entry.scanned.regions],
            }

    def _about_the_copy(self, item: Item) -> tuple[str, list[str]]:
        """Its status, and what else there is to say. An edited copy is not checked again."""
        assert item.entry and item.entry.scanned.outcome
        entry, outcome = item.entry, item.entry.scanned.outcome
        if item.is_waiting:
            return "being looked at again", []
        if entry.evidence is None:
            return "not copied", []
        status = outcome.status if entry.edited is None else "edited"
        showing = [finding.kind for finding in (*outcome.failed, *outcome.left)]
        off = [region for region in entry.regions if not region.cover]
        if entry.edited is not None and any(reaches(region.level) for region in off):
            status = "still private"
        remarks = [item.trouble] if item.trouble else []
        for heading, kinds in (
            ("not covered by the scan", showing),
            ("switched off", [r.kind for r in off]),
        ):
            remarks += [f"{heading}: {', '.join(dict.fromkeys(kinds))}"] if kinds else []
        # The advice on options is for the command line.
        remarks += [note.partition(". To ")[0] for note in outcome.notes if "no copy" not in note]
        remarks = [remark for remark in remarks if remark not in entry.evidence.notes()]
        name = self._session.setup.listing.names[item.source]
        if item.source in self._session.setup.listing.renamed or name.name != item.source.name:
            remarks.append(f"it is called {name}")
        if self._sharing.has_a_copy(item):
            is_written = self._sharing.is_written(item)
            remarks.append(
                "it is in the folder" if is_written else "an earlier copy is in the folder"
            )
        return status, remarks
