"""Turns the ledger and the review's entries of privlens 0.2 into records. Their files stay.

They knew an original by the hashes of its bytes and of its path, and not by its pixels. So their
records are filed under those hashes, until the original is next read.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from PIL import Image
from pydantic import BaseModel

from privlens.core.files import source_digest, status_on_disk, value_digest, walk
from privlens.core.regions import FACE, PERSON
from privlens.images.kept_metadata import CREDIT, credit_of
from privlens.images.photos import FORMATS
from privlens.sharing.edits import Edits
from privlens.sharing.plan import PlannedPhoto, PlannedRegion
from privlens.sharing.record import Copy, Decision, Proposal, Record
from privlens.sharing.records import Records, state_folder
from privlens.sharing.things import Part, Thing

PREFIX = "file-"
PARTS: dict[str, Part] = {PERSON: "person", "child": "person", FACE: "face"}


class LedgerEntry(BaseModel):
    source: str  # the hash of the original's path
    copies: list[str]
    options: str
    photo: PlannedPhoto


class ReviewEntry(BaseModel):
    scanned: PlannedPhoto
    edited: list[PlannedRegion] | None
    decision: Literal["undecided", "accepted", "left out"]


def migrate(records: Records) -> None:
    for path in (state_folder() / "reviews" / _hashed(records.folder)).glob("*.json"):
        try:
            record = _of_the_review(ReviewEntry.model_validate_json(path.read_bytes()))
        except ValueError:
            record = Record("", decision=Decision("lost"))
        records.save(replace(record, picture=PREFIX + path.stem))
    if records.folder.is_dir() and (state_folder() / "copies").is_dir():
        for path in walk(records.folder, housekeeping=False):
            with suppress(OSError, ValueError):  # privlens 0.2 did not know that file either
                _add_the_copy(path, records)


def take_over(records: Records, record: Record, sha256: str, path: str) -> Record:
    """The picture's record, with what privlens 0.2 knew of a file that holds it. Saves both."""
    by_bytes = records.of_file(sha256)
    by_path = records.get(PREFIX + _hashed(Path(path)))
    old = by_bytes if by_bytes and by_bytes.picture.startswith(PREFIX) else by_path
    if old == Record(old.picture):
        return record
    is_the_same = sha256 in old.files
    if not is_the_same and old.files and old.size != record.size:
        return record
    # A file that has changed may have a new tag or be another picture. So it gets only what hides.
    shown = old.edits.shown if is_the_same else []
    edits = Edits(record.edits.added + old.edits.added, record.edits.shown + shown)
    record = replace(record, edits=edits)
    is_refused = old.decision.choice in ("left out", "lost")
    if is_refused or (is_the_same and record.decision.choice == "none"):
        record = replace(record, decision=old.decision)
    if is_the_same:
        record = replace(record, copies=record.copies + old.copies)
    records.save(record)
    if old.files and not is_the_same:  # its own picture may yet turn up under another name
        records.save(replace(old, picture=PREFIX + old.files[0]))
    records.delete(old.picture)
    return record


def _of_the_review(entry: ReviewEntry) -> Record:
    photo = entry.scanned
    regions = photo.regions if entry.edited is None else entry.edited
    added = [region for region in regions if region.cover and region not in photo.regions]
    off = [_covering(region) for region in regions if not region.cover]
    moved = [region for region in photo.regions if region not in regions + off]
    shown = [Thing(PARTS.get(region.kind, "other"), [region]) for region in off]
    record = _record(photo, Edits(_things(added), shown + _things(moved)))
    if entry.decision == "accepted":
        return replace(record, decision=_acceptance(photo, regions))
    return (
        replace(record, decision=Decision("left out")) if entry.decision == "left out" else record
    )


def _add_the_copy(path: Path, records: Records) -> None:
    noted = state_folder() / "copies" / _hashed(path)
    entry = LedgerEntry.model_validate_json(noted.read_bytes())
    sha256, photo = source_digest(path), entry.photo
    if path.is_symlink() or sha256 is None or sha256 not in entry.copies:
        return
    record = records.get(PREFIX + entry.source)
    if photo.sha256 not in record.files:
        is_by_hand = entry.options == "corrected by hand" or (
            photo.outcome is not None and photo.outcome.status == "painted"
        )
        on = [region for region in photo.regions if region.cover]
        off = [_covering(region) for region in photo.regions if not region.cover]
        own = _record(photo, Edits(_things(on), _things(off)) if is_by_hand else Edits())
        if photo.outcome and photo.outcome.failed:  # only the user can have let it pass
            own = replace(own, decision=_acceptance(photo, on))
        is_taken = record != Record(record.picture)  # by a later state of the same file
        record = replace(own, picture=PREFIX + str(photo.sha256) if is_taken else record.picture)
    with Image.open(path, formats=FORMATS) as image:
        metadata = (CREDIT,) if credit_of(image) else ()
    name = path.relative_to(records.folder).as_posix()
    status = status_on_disk(path)
    # If a renewal was cut short, the entry does not describe the file that is there.
    painted = photo.to_cover() if sha256 == entry.copies[0] else []
    copy = Copy(name, sha256, status[0], name, "", painted, metadata, status=status)
    records.save(replace(record, copies=[*record.copies, copy]))


def _record(photo: PlannedPhoto, edits: Edits) -> Record:
    return Record("", photo.size or (1, 1), [photo.sha256] if photo.sha256 else [], edits=edits)


def _acceptance(photo: PlannedPhoto, regions: list[PlannedRegion]) -> Decision:
    assert photo.outcome
    proposal = Proposal(_things([region for region in regions if region.cover]), photo.outcome)
    return Record("", proposal=proposal).acceptance()


def _things(regions: list[PlannedRegion]) -> list[Thing]:
    return [Thing("other", [region]) for region in regions]


def _covering(region: PlannedRegion) -> PlannedRegion:
    return region.model_copy(update={"cover": True})


def _hashed(path: Path) -> str:
    return value_digest(str(path))[:32]
