"""Which files are privlens' own copies, so that it can renew those and touch no other.

An entry lies in the user's own state folder, not among the copies that are to be shared. It holds
hashes, kinds and boxes, but no name or path.
"""

import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from privlens.sharing.plan import PlannedPhoto
from privlens.core.files import real_path, real_place, source_digest, value_digest, write_text
from privlens.settings.sections import Section

# In the place of the options' hash, for a copy that `clean` would not make as it is.
BY_HAND = "corrected by hand"


class Entry(Section):
    source: str  # the hash of the original's path
    copies: list[str]  # the hashes that the copy may have: two while it is being renewed
    options: str  # the hash of all else that decided it
    photo: PlannedPhoto


def note_copy(
    source: Path, target: Path, photo: PlannedPhoto, copy_sha256: str, options: str
) -> None:
    """Before the copy is written."""
    earlier = [source_digest(target) or ""] if is_own_copy(source, target, photo.sha256) else []
    nameless = photo.model_copy(update={"path": "", "copy_name": None})
    entry = Entry(
        source=_name(source), copies=[copy_sha256, *earlier], options=options, photo=nameless
    )
    with suppress(OSError):  # without it, the copy is only never renewed
        write_text(_entry_path(target), entry.model_dump_json(), private=True)


def is_own_copy(source: Path, target: Path, sha256: str | None) -> bool:
    """Whether `target` is an unedited copy of this original, wherever that lay then, or of an
    earlier state of the file at `source`."""
    entry = _entry(target)
    if entry is None or target.is_symlink() or source_digest(target) not in entry.copies:
        return False
    if real_path(source) == real_path(target):  # a copy that is cleaned again is an original now
        return False
    return entry.source == _name(source) or entry.photo.sha256 == sha256


def finished(target: Path, sha256: str, options: str) -> PlannedPhoto | None:
    """The plan of the copy that is there, if it is of these bytes and these options."""
    entry = _entry(target)
    if entry is None or (entry.photo.sha256, entry.options) != (sha256, options):
        return None
    return entry.photo if source_digest(target) == entry.copies[0] else None


def _entry(target: Path) -> Entry | None:
    try:
        return Entry.model_validate_json(_entry_path(target).read_bytes())
    except (OSError, ValueError):
        return None


def _entry_path(target: Path) -> Path:
    return user_state_path("privlens") / "copies" / _name(target)


def _name(path: Path) -> str:
    return value_digest(str(real_place(path)))[:32]


def was_written_here(target: Path) -> bool:
    """Whether privlens has ever put a copy at this path."""
    return _entry(target) is not None


def alias(name: str) -> str:
    """The same each time. Without this user's key, no guess at the name can be tested."""
    return value_digest([_key(user_state_path("privlens") / "key"), name])[:8]


@cache
def _key(path: Path) -> str:
    key = secrets.token_hex()
    with suppress(OSError):  # where it cannot be kept, the next run has other aliases
        if not path.exists():
            write_text(path, key, private=True)
        return path.read_text("utf-8")
    return key
