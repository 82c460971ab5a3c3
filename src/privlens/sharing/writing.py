"""Putting copies into the folder to share. No file but privlens' own copy is ever replaced."""

import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from privlens.sharing import ledger
from privlens.sharing.plan import PlannedPhoto
from privlens.core.files import source_digest


def write_copy(source: Path, target: Path, data: bytes, photo: PlannedPhoto, options: str) -> str:
    """Returns why it could not be written, or nothing."""
    sha256 = hashlib.sha256(data).hexdigest()
    is_there, is_ours = (
        source_digest(target) == sha256,
        ledger.is_own_copy(source, target, photo.sha256),
    )
    if is_there and not is_ours:  # the same bytes do, but the file does not become ours by that
        return ""
    if os.path.lexists(target) and not is_ours:
        return f"{target}: another file is there already"
    ledger.note_copy(source, target, photo, sha256, options)
    if is_there:
        return ""
    scratch = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.write_bytes(data)
            if is_ours:
                scratch.replace(target)
            else:
                _move_without_replacing(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        return f"{target}: {error.strerror or error}"
    return "" if source_digest(target) == sha256 else f"{target}: another file is there already"


def withdraw_copy(source: Path, target: Path, sha256: str | None, out: Path) -> list[str]:
    """For a photo that gets no copy now. Returns what there is to say of its earlier one."""
    if ledger.is_own_copy(source, target, sha256):
        target.unlink()
        with suppress(OSError):  # the folders that are empty now, whose names may say as much
            for folder in target.relative_to(out).parents[:-1]:
                (out / folder).rmdir()
        return ["its earlier copy is removed"]
    return (
        [f"{target} is not a copy of privlens' own, and stays"] if os.path.lexists(target) else []
    )


def remove_leftovers(targets: Iterable[Path]) -> None:
    """The scratch files of these copies that a killed run has left."""
    prefixes = {target.with_name(f".{target.name[:40]}") for target in targets}
    for folder in {prefix.parent for prefix in prefixes}:
        for path in folder.glob(f".*.{'[0-9a-f]' * 12}.partial"):
            if path.with_suffix("").with_suffix("") in prefixes:
                path.unlink(missing_ok=True)


def _move_without_replacing(scratch: Path, target: Path) -> None:
    try:
        os.link(scratch, target)  # unlike renaming, it fails if the target exists
    except OSError:  # or if the disk, like a memory card, knows no links
        if not os.path.lexists(target):
            scratch.rename(target)
