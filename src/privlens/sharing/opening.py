"""Opens a folder's records, and finds its copies again after they or the folder were renamed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import SCRATCH_FILES, source_digest, status_on_disk, walk
from privlens.sharing.record import Copy, Record
from privlens.sharing.records import Records, read_about
from privlens.sharing.version_1 import migrate

MOST_FILES = 200_000  # that are looked through. The folder to share may be a whole disk


def open_records(folder: Path) -> Records:
    """Stops if they cannot be written."""
    records = Records(folder)
    with records.locked():
        if records.is_new:
            migrate(records)
        if records.folder.is_dir():
            for earlier in _perhaps_renamed_to(records):
                _take_over(earlier, records)
            follow_moved_copies(records)
            # Only a killed run leaves these, and it has noted the copy that it was writing.
            for inner in {name.parent for name in records.names_of_copies()}:
                for scratch in (records.folder / inner).glob(SCRATCH_FILES):
                    scratch.unlink()
        records.save_about()
    return records


def other_files(records: Records) -> list[Path]:
    """Those in the folder that have no copy's name."""
    if not records.folder.is_dir():
        return []
    names = records.names_of_copies()
    files = islice(walk(records.folder, housekeeping=False), MOST_FILES)
    return [path for path in files if path.relative_to(records.folder) not in names]


def follow_moved_copies(records: Records) -> None:
    """Within the folder."""
    with records.locked():
        missing = {
            (copy.size, copy.sha256): (record.picture, copy)
            for record in records.all()
            for copy in record.copies
            if not (records.folder / copy.name).exists()
        }
        sizes = {size for size, _ in missing}
        for path in other_files(records) if missing else ():
            size = next(iter(status_on_disk(path)), None)
            if size in sizes and (found := missing.get((size, source_digest(path) or ""))):
                record, copy = records.get(found[0]), found[1]
                if _is_the_same_file(path, copy, record, may_be_redated=True):
                    moved = replace(copy, name=path.relative_to(records.folder).as_posix())
                    copies = [moved if each == copy else each for each in record.copies]
                    records.save(replace(record, copies=copies))


def _perhaps_renamed_to(records: Records) -> Iterator[Records]:
    is_unknown = not records.all() and bool(other_files(records))
    inode = records.folder.stat().st_ino
    for home in sorted(records.home.parent.iterdir()):
        with suppress(PrivlensError, OSError):  # another folder's damage is not this one's
            about = read_about(home)
            if home != records.home and (is_unknown or about.inode == inode):
                yield Records(Path(about.path))


def _take_over(earlier: Records, records: Records) -> None:
    """If only some copies have come here, this folder may be for other eyes. Then it takes only
    their records, and what was left out."""
    is_unknown = not records.all()
    moved: dict[str, list[Copy]] = {}
    has_others = False
    for record in earlier.all():
        for copy in record.copies:
            if (earlier.folder / copy.name).exists():
                has_others = True
            elif _is_the_same_file(records.folder / copy.name, copy, record, is_unknown):
                moved.setdefault(record.picture, []).append(copy)
    if not moved:
        return
    for record in earlier.all():
        copies = moved.get(record.picture, [])
        if copies or record.state == "left out" or not has_others:
            records.save(replace(record, copies=copies))
        if copies:
            earlier.save(replace(record, copies=[c for c in record.copies if c not in copies]))
    records.remember_profile(earlier.profile)


def _is_the_same_file(path: Path, copy: Copy, record: Record, may_be_redated: bool) -> bool:
    """A copy with nothing to cover may have the very bytes of its original, and two folders may
    hold the same copy. Only its date tells it from those."""
    if source_digest(path) != copy.sha256:
        return False
    # A run may have been cut off before it noted the date.
    has_its_date = not copy.status or status_on_disk(path)[:2] == copy.status[:2]
    return has_its_date or (may_be_redated and copy.sha256 not in record.files)
