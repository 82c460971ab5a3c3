"""Teaching the profile from the page, saying what that has changed, and undoing it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path, write_text
from privlens.core.regions import Region
from privlens.review.session import Item, Outdated, Session
from privlens.scanning.results import highest, reaches
from privlens.scanning.teaching import Verdict, add_to_profile, example_of
from privlens.sharing.record import State, not_hidden


class Standing(NamedTuple):
    verdict: str
    painted: list[Region]
    is_withheld: bool
    state: State


class Change(NamedTuple):
    item: Item
    verdict: str | None  # the new one, if it has changed
    covers: list[str]  # the kinds that its copy now hides, and did not
    shows: list[str]  # and the reverse
    is_withheld: bool | None  # if that has changed
    loses_acceptance: bool


@dataclass
class Lesson:
    item: Item
    earlier_profile: Path | None  # the one that was in use
    text_before: bytes | None
    text_after: bytes
    before: dict[int, Standing]  # by the photos' numbers
    changes: list[Change] | None = None  # None until all have been looked at again


class Lessons:
    def __init__(self, session: Session, profile: Path) -> None:
        self._session = session
        self.profile = profile
        self.last: Lesson | None = None

    def offered(self, item: Item) -> Verdict | None:
        """The other verdict, if a lesson could lead to it. No profile lowers a high finding, or
        what lies beside the picture: in its name, its metadata or its further pictures."""
        session = self._session
        record = session.record(item)
        if not (item.is_ready and record.proposal):
            return None
        level = highest(
            session.setup.judge.weigh(record.proposal.weighed[0], (), record.files).findings
        )
        if reaches(level):
            return None if level == "high" else "public"
        return "private" if session.verdict(item).verdict == "public" else None

    def teach(self, item: Item, verdict: Verdict) -> None:
        session = self._session
        with session.lock:
            session.refresh(item)
            if self.offered(item) != verdict:
                raise Outdated(f"This photo cannot be taught as {verdict}")
            proposal, original = session.record(item).proposal, session.original(item)
            assert proposal and original
            level = highest(session.setup.judge.rule.grade(proposal.weighed[0]))
            assert level != "high"
            before = {each.number: self._standing(each) for each in session.items if each.is_ready}
            text_before = self._text()
            add_to_profile(
                self.profile, [example_of(proposal.weighed[0], level, original.sha256, verdict)]
            )
            self.last = Lesson(
                item, session.setup.profile, text_before, self._text() or b"", before
            )
            self._use(self.profile)
            session.look_first_at(item)

    def undo(self) -> None:
        with self._session.lock:
            if self.last is None:
                raise Outdated("There is no lesson to undo")
            if self._text() != self.last.text_after:
                raise PrivlensError(f"{self.profile} has been changed since, so the lesson stays")
            if self.last.text_before is None:
                real_path(self.profile).unlink()
            else:
                write_text(real_path(self.profile), self.last.text_before.decode(), private=True)
            self._use(self.last.earlier_profile)
            self.last = None

    def changes(self) -> list[Change] | None:
        """Of the last lesson, once every photo that it touches has been looked at again."""
        lesson, items = self.last, self._session.items
        assert lesson
        if lesson.changes is None and not any(items[n].is_waiting for n in lesson.before):
            changes = (self._change(items[n], before) for n, before in lesson.before.items())
            lesson.changes = [change for change in changes if change]
        return lesson.changes

    def _change(self, item: Item, before: Standing) -> Change | None:
        now = self._standing(item)
        if now == before:
            return None
        return Change(
            item,
            verdict=now.verdict if now.verdict != before.verdict else None,
            covers=[region.kind for region in not_hidden(now.painted, before.painted)],
            shows=[region.kind for region in not_hidden(before.painted, now.painted)],
            is_withheld=now.is_withheld if now.is_withheld != before.is_withheld else None,
            loses_acceptance=before.state == "accepted" and now.state == "undecided",
        )

    def _standing(self, item: Item) -> Standing:
        record = self._session.record(item)
        verdict = self._session.verdict(item).verdict
        is_withheld = bool(record.proposal and record.proposal.outcome.failed)
        return Standing(verdict, record.painted, is_withheld, record.state)

    def _use(self, profile: Path | None) -> None:
        session = self._session
        session.setup = session.setup.with_profile(profile)
        session.records.remember_profile(profile)
        session.refresh_all()

    def _text(self) -> bytes | None:
        return self.profile.read_bytes() if self.profile.exists() else None
