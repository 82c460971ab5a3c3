"""From a file to its picture's record."""

import hashlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from privlens.core.files import real_place, status_on_disk
from privlens.images.appearance import appearances_in_each_turn, distance
from privlens.images.photos import UnreadablePhoto
from privlens.images.pictures import Picture, decode, photo_bytes
from privlens.scanning.sources import facts_of
from privlens.sharing import version_1
from privlens.sharing.record import Decision, Original, Record
from privlens.sharing.records import Records

MAX_DISTANCE_OF_A_RETOUCHING = 48  # bits of 256. Unrelated photos differ in about half


class OriginalFile:
    """It is read at once, and decoded only if need be. Both raise `UnreadablePhoto`."""

    def __init__(self, source: Path, expected: str | None = None) -> None:
        self.path = path_of(source)
        self.status = status_on_disk(source)  # first, so that a change during the reading shows
        self.data = photo_bytes(source)
        self.sha256 = hashlib.sha256(self.data).hexdigest()
        if expected not in (None, self.sha256):
            raise UnreadablePhoto("it has changed since it was looked at")

    @cached_property
    def picture(self) -> Picture:
        return decode(self.data)


def path_of(source: Path) -> str:
    """As a record has it."""
    return str(real_place(source))


def record_of(file: OriginalFile, records: Records) -> Record:
    """With this file among its originals. Known bytes decide first, so that the edits outlive a
    decoder that gives other pixels."""
    known = records.of_file(file.sha256)
    if known and not known.picture.startswith(version_1.PREFIX) and known.files:
        new = known
    else:
        new = _new_record(file, records)
    picture = new.picture
    same = [each for each in records.get(picture).originals if each.sha256 == file.sha256]
    if same:
        original = replace(same[0], path=file.path, status=file.status)
    else:
        original = Original(file.path, file.status, file.sha256, facts_of(file.data))

    def with_the_file(record: Record) -> Record:
        if not record.files:  # its decision may be a lost one
            decision = new.decision if record.decision.choice == "none" else record.decision
            record = replace(new, decision=decision)
        if file.sha256 not in record.files:
            record = version_1.take_over(records, record, file.sha256, file.path)
        return record if original in record.originals else record.with_original(original)

    return records.change(picture, with_the_file)


def _new_record(file: OriginalFile, records: Records) -> Record:
    """Turning or retouching a photo makes another picture, to which the user's covers do not fit.
    If they hid something of the earlier one, it waits for their decision."""
    turns = appearances_in_each_turn(file.picture.shown.image)
    record = Record(file.picture.id, file.picture.pixels.size, appearance=turns[0])
    for earlier in records.ever_at(file.path):
        was_guarded = earlier.edits.added or earlier.decision.choice not in ("none", "accepted")
        nearest = min(distance(turn, earlier.appearance) for turn in turns)
        if was_guarded and nearest <= MAX_DISTANCE_OF_A_RETOUCHING:
            return replace(record, decision=Decision("retouched"))
    return record
