"""`--record`: from records to a plan's file. A plan that its user has edited is never replaced."""

import hashlib
import json
import os
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import atomic, real_path, source_digest, write_text
from privlens.sharing.plan import LARGEST_FILE, VERSION, Outcome, Plan, PlannedPhoto, Stated
from privlens.sharing.record import Original, Record
from privlens.sharing.records import keeping_state, state_folder

MOST_PHOTOS = 100_000


def planned(source: Path, name: Path, record: Record, original: Original) -> PlannedPhoto:
    """As its copy would be written. Painting the entry gives that copy, in any folder."""
    assert record.proposal
    outcome = record.proposal.outcome
    shown = []
    if record.is_edited:
        outcome = outcome.model_copy(update={"copy_sha256": None})
        off = (switch.thing for switch in record.switches if not switch.is_on)
        shown = [r.model_copy(update={"cover": False}) for thing in off for r in thing.regions]
    return PlannedPhoto(
        path=str(source),
        regions=record.regions + shown,
        copy_name=name.as_posix(),
        sha256=original.sha256,
        size=record.size,
        metadata_removed=original.facts.metadata,
        outcome=outcome,
    )


def withheld(photo: PlannedPhoto, record: Record) -> PlannedPhoto:
    """The outcome tells whose choice that was: see `is_left_out`."""
    outcome = photo.outcome
    if record.state == "left out":
        outcome = None
    elif not record.is_withheld:
        outcome = Outcome(status="not copied")
    return photo.model_copy(update={"withheld": True, "outcome": outcome})


def unreadable(source: Path, name: Path, why: str) -> PlannedPhoto:
    outcome = Outcome(status="not copied", notes=[why])
    return PlannedPhoto(
        path=str(source), regions=[], withheld=True, copy_name=name.as_posix(), outcome=outcome
    )


def is_left_out(photo: PlannedPhoto) -> bool:
    """Whether it is withheld by its user, and not by the machine."""
    outcome = photo.outcome
    return photo.withheld and not (outcome and (outcome.failed or outcome.status == "not copied"))


def require_writable(path: Path, photos: int = 0) -> None:
    """A record takes the place only of one that is still as privlens wrote it."""
    if photos > MOST_PHOTOS:
        raise PrivlensError(f"{path}: a record holds at most {MOST_PHOTOS:,} photos")
    is_empty = path.is_file() and path.stat().st_size == 0
    if path.exists() and not is_empty and not _note_of(source_digest(path)).is_file():
        raise PrivlensError(
            f"{path}: is no earlier record, or has been edited, so it is not replaced. Move it "
            "away, or name another --record"
        )
    probe = real_path(path).with_name(f".{path.name[:40]}.probe")
    try:
        with atomic(probe) as scratch:
            scratch.touch()
        probe.unlink()
    except OSError as error:
        raise PrivlensError(f"{path}: cannot be written: {error.strerror}") from error


def write_record(
    path: Path, photos: list[PlannedPhoto], options: Stated, versions: dict[str, str]
) -> None:
    require_writable(path)  # it may have been edited during the run
    path = real_path(path)
    folder = Path(os.path.relpath(Path.cwd(), path.parent)).as_posix()
    plan = Plan(
        format="privlens plan",
        version=VERSION,
        folder=folder,
        options=options,
        versions=versions,
        photos=photos,
    )
    text = _as_json(plan.model_dump(), depth=0) + "\n"
    if len(text) > LARGEST_FILE:
        raise PrivlensError(
            f"{path}: would be larger than the limit of {LARGEST_FILE // 10**6} MB for a plan. "
            "Record fewer photos at a time; none will be looked at again"
        )
    with keeping_state():
        write_text(_note_of(hashlib.sha256(text.encode()).hexdigest()), "")
    write_text(path, text, private=True)


def _as_json(value: object, depth: int) -> str:
    """With a line for each key of a photo and for each region, and no more. Pydantic's own writer
    refuses file names that are not valid Unicode."""
    start = "\n" + " " * (depth + 1)
    if isinstance(value, dict) and value and depth < 3:
        items = (f"{json.dumps(key)}: {_as_json(each, depth + 1)}" for key, each in value.items())
        return "{" + start + f",{start}".join(items) + start[:-1] + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        items = (_as_json(each, depth + 1) for each in value)
        return "[" + start + f",{start}".join(items) + start[:-1] + "]"
    return json.dumps(value)


def _note_of(sha256: str | None) -> Path:
    return state_folder() / "plans" / str(sha256)
