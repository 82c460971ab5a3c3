"""The user's edits and decisions, as the page asks for them. Each is on disk before it shows."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest
from privlens.core.regions import Box
from privlens.review.session import Item, Outdated, Session
from privlens.settings.sections import Section
from privlens.sharing.edits import Edits
from privlens.sharing.plan import MOST_REGIONS, Length, Pixels, PlannedRegion
from privlens.sharing.record import Decision, Record, State
from privlens.sharing.stored_plans import fault_of
from privlens.sharing.things import Thing

DRAWN = "drawn"


class Edit(Section):
    picture: str  # the one that the user saw
    action: Literal["show", "cover", "add", "move", "delete", "undo", "redo", "reset"]
    thing: str = ""
    box: tuple[Pixels, Pixels, Length, Length] = (0, 0, 1, 1)
    continues: bool = False  # the last edit, so that one undo takes both back


@dataclass
class History:
    """Of the edits alone, so that undoing never touches what a proposal has added."""

    past: list[Edits] = field(default_factory=list)
    future: list[Edits] = field(default_factory=list)


def as_seen(record: Record) -> str:
    """Names all that an acceptance is about."""
    return value_digest([record.picture, repr(record.acceptance() if record.proposal else "")])[:16]


class Editing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.histories: defaultdict[str, History] = defaultdict(History)

    def edit(self, item: Item, edit: Edit) -> str | None:
        """Returns the id of the cover that it has drawn or moved."""
        session = self._session
        with session.lock, session.records.locked():
            if edit.picture != item.picture:
                raise Outdated("This file now holds another picture")
            record = session.record(item)
            history = self.histories[record.picture]
            if edit.action in ("undo", "redo"):
                self._travel(record, history, is_back=edit.action == "undo")
                thing = None
            else:
                edits, thing = _edited(record, edit)
                session.records.save(replace(record, edits=edits))
                if edits != record.edits and not (edit.continues and history.past):
                    history.past.append(record.edits)
                history.future.clear()
            session.refresh(item)
        return thing.id if thing else None

    def decide(self, seen: list[tuple[Item, str]], state: State) -> None:
        """For all these photos, or for none. Each comes with its `as_seen`."""
        session = self._session
        for item, _ in seen:
            session.refresh(item)
        with session.lock, session.records.locked():
            for item, version in seen:
                if item.picture is None or (state == "accepted" and not item.is_ready):
                    raise Outdated("This photo has not been looked at, as it is now")
                if state == "accepted" and version != as_seen(session.record(item)):
                    raise Outdated("This copy has changed meanwhile. Look at it again")
            for item, _ in seen:
                record = session.record(item)
                session.records.save(replace(record, decision=_decision(record, state)))
                item.trouble = ""
                session.refresh(item)

    def _travel(self, record: Record, history: History, is_back: bool) -> None:
        start, end = (history.past, history.future) if is_back else (history.future, history.past)
        if start:
            self._session.records.save(replace(record, edits=start[-1]))
            start.pop()
            end.append(record.edits)


def _decision(record: Record, state: State) -> Decision:
    if state == "accepted":
        return record.acceptance()
    if state == "left out":
        return Decision("left out")
    if record.decision.choice == "accepted":
        return Decision("taken back")
    return Decision() if record.decision.choice == "left out" else record.decision


def _edited(record: Record, edit: Edit) -> tuple[Edits, Thing | None]:
    edits = record.edits
    if edit.action == "reset":
        return Edits(), None
    if edit.action == "add":
        if len(record.regions) >= MOST_REGIONS:
            raise PrivlensError(f"A photo can have at most {MOST_REGIONS:,} covers")
        drawn = _checked([PlannedRegion(kind=DRAWN, box=edit.box)], record)
        return edits.adding(drawn), drawn
    switch = next((each for each in record.switches if each.thing.id == edit.thing), None)
    if switch is None:
        raise Outdated("That cover has changed meanwhile")
    if edit.action == "move":
        regions = [_stretched(each, switch.thing.box, edit.box) for each in switch.thing.regions]
        moved = _checked(regions, record)
        return edits.moving(switch, moved), moved
    if not switch.is_found:
        return (edits if edit.action == "cover" else edits.deleting(switch.thing)), None
    if edit.action == "cover":
        return edits.covering(switch.thing, record.found), None
    return edits.showing(switch.thing, record.found), None


def _checked(regions: list[PlannedRegion], record: Record) -> Thing:
    for region in regions:
        if fault := fault_of(region, record.size):
            raise PrivlensError(f"That cover {fault}")
    return Thing("other", regions)


def _stretched(region: PlannedRegion, before: Box, after: Box) -> PlannedRegion:
    """As the box `before` becomes the box `after`."""
    across, down = after[2] / before[2], after[3] / before[3]

    def moved(x: float, y: float) -> tuple[float, float]:
        left, top = after[0] + (x - before[0]) * across, after[1] + (y - before[1]) * down
        return round(left, 1), round(top, 1)

    left, top, width, height = region.box
    box = (*moved(left, top), max(round(width * across, 1), 1.0), max(round(height * down, 1), 1.0))
    outline = [moved(*point) for point in region.outline] if region.outline else None
    return region.model_copy(update={"box": box, "outline": outline})
