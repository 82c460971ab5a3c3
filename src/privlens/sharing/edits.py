"""The user's edits. They lie on top of whichever proposal is current, and are no copy of it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from privlens.sharing.people import around_the_kept, own_faces
from privlens.sharing.plan import PlannedRegion
from privlens.sharing.things import Thing

MIN_OVERLAP_OF_THE_SAME = 0.7  # between a thing as it was shown, and as a later proposal has it


class Switch(NamedTuple):
    thing: Thing
    is_found: bool  # by the machine. Otherwise the user has added it
    is_on: bool
    # Whether it is a person or a face that is to show, so that neighbours' covers give way.
    is_kept: bool = False
    owner: str | None = None  # of a face, the id of its person


@dataclass(frozen=True)
class Edits:
    added: list[Thing] = field(default_factory=list)
    # A "person" shows with their own face. An "other" only loses its cover, whatever it is.
    shown: list[Thing] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.shown)

    def switches(self, found: list[Thing]) -> list[Switch]:
        """A cover that the user has added is always on, even where it is one that was found."""
        faces = own_faces(found)
        owners = {face.id: person for person, face in faces.items()}
        pairs = [(entry, _same_in(found, entry)) for entry in self.shown]
        off = {same.id for _, same in pairs if same}
        kept = {same.id for entry, same in pairs if same and entry.part != "other"}
        kept |= {faces[person].id for person in kept if person in faces}
        added = frozenset().union(*(thing.paint for thing in self.added))
        switches = []
        for thing in found:
            is_on = thing.id not in off | kept or thing.paint <= added
            is_kept = thing.id in kept and not is_on
            switches.append(Switch(thing, True, is_on, is_kept, owners.get(thing.id)))
        painted = frozenset().union(*(each.thing.paint for each in switches if each.is_on))
        own = {thing.id: thing for thing in self.added if not thing.paint <= painted}
        return switches + [Switch(thing, False, True) for thing in own.values()]

    def adding(self, thing: Thing) -> "Edits":
        return replace(self, added=[*self.added, thing])

    def deleting(self, thing: Thing) -> "Edits":
        return replace(self, added=[each for each in self.added if not each.paint <= thing.paint])

    def showing(self, thing: Thing, found: list[Thing]) -> "Edits":
        """A person's face is noted too, for a proposal that covers only faces."""
        edits = self
        for each in filter(None, [thing, own_faces(found).get(thing.id)]):
            edits = replace(edits.deleting(each), shown=[*edits.shown, each])
        return edits

    def covering(self, thing: Thing, found: list[Thing]) -> "Edits":
        both = [thing, own_faces(found).get(thing.id, thing)]
        shown = [entry for entry in self.shown if _same_in(found, entry) not in both]
        edits = replace(self, shown=shown)
        is_on = next(each.is_on for each in edits.switches(found) if each.thing == thing)
        return edits if is_on else edits.adding(thing)  # the face of someone who is kept

    def moving(self, switch: Switch, moved: Thing) -> "Edits":
        edits = self.deleting(switch.thing).adding(moved)
        if switch.is_found:
            return replace(edits, shown=[*edits.shown, replace(switch.thing, part="other")])
        return edits


def to_paint(switches: list[Switch], size: tuple[int, int]) -> list[PlannedRegion]:
    kept = [each.thing for each in switches if each.is_kept]
    regions = []
    for thing, is_found, is_on, *_ in switches:
        if is_on:
            regions += around_the_kept(thing, kept, size) if kept and is_found else thing.regions
    return regions


def _same_in(found: list[Thing], shown: Thing) -> Thing | None:
    """Showing a person does not show what a later proposal grades high, such as nudity."""
    alike = [
        thing
        for thing in found
        if (thing.kind == shown.kind if shown.part == "other" else thing.part == shown.part)
        and (thing.level != "high" or shown.level == "high")
    ]
    if same := next((thing for thing in alike if thing.id == shown.id), None):
        return same
    best = max(alike, key=shown.overlap, default=None)
    return best if best and shown.overlap(best) >= MIN_OVERLAP_OF_THE_SAME else None
