"""Where the records of one folder to share are kept: in the user's own state folder, a file each.

`clean` and a `review` may work on them at once, so a record is read again when its file has
changed, and is changed only under the lock.
"""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from filelock import FileLock
from platformdirs import user_state_path
from pydantic import TypeAdapter

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path, status_on_disk, value_digest, write_text
from privlens.settings.json_files import read_stored_json
from privlens.settings.sections import Section
from privlens.sharing.record import Decision, Record

FORMAT, VERSION, LARGEST_FILE = "privlens folder", 1, 1_000_000
ABOUT = "folder"  # the name of the one file that is no record
AS_JSON = TypeAdapter(Record)


class About(Section):
    format: Literal["privlens folder"] = "privlens folder"
    version: int = VERSION
    path: str
    inode: int | None = None  # it survives a renaming
    profile: str | None = None


class Records:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, nothing is kept after the run."""
        if folder is None:
            self._scratch = TemporaryDirectory()
            self.folder = self.home = Path(self._scratch.name)
        else:
            self.folder = real_path(folder)
            self.home = state_folder() / "folders" / value_digest(str(self.folder))[:32]
        self._thread_lock = threading.RLock()
        self._file_lock = FileLock(self.home / "lock", thread_local=False)
        self._known: dict[str, tuple[tuple[int, ...], Record]] = {}
        self._pictures: dict[str, str] = {}  # by the hash of an original, and by its path
        self._ever_at: defaultdict[str, set[str]] = defaultdict(set)  # the pictures, by a path
        self._copied: set[str] = set()  # the hashes of all copies
        self.is_new = not (self.home / ABOUT).exists()
        self.about = About(path=str(self.folder)) if self.is_new else read_about(self.home)
        self.all()

    @property
    def profile(self) -> Path | None:
        return Path(self.about.profile) if self.about.profile else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._thread_lock:
            with keeping_state():
                self.home.mkdir(parents=True, exist_ok=True)
                self._file_lock.acquire()
            try:
                yield
            finally:
                self._file_lock.release()

    def all(self) -> list[Record]:
        return [self.get(path.stem) for path in sorted(self.home.glob("*.json"))]

    def get(self, picture: str) -> Record:
        """An empty one for a picture that is new."""
        path = self.home / f"{picture}.json"
        with self._thread_lock:
            status = status_on_disk(path)
            if not status:
                return Record(picture)
            if picture not in self._known or self._known[picture][0] != status:
                try:
                    record = AS_JSON.validate_python(json.loads(path.read_bytes()))
                except ValueError:
                    record = Record(picture, decision=Decision("lost"))
                self._remember(record, status)
            return self._known[picture][1]

    def of_file(self, sha256_or_path: str) -> Record | None:
        picture = self._pictures.get(sha256_or_path)
        return self.get(picture) if picture else None

    def ever_at(self, path: str) -> list[Record]:
        """Of all pictures that the file at this path has held."""
        with self._thread_lock:
            return list(map(self.get, sorted(self._ever_at[path])))

    def is_a_copy(self, sha256: str | None) -> bool:
        return sha256 in self._copied

    def names_of_copies(self) -> set[Path]:
        return {Path(copy.name) for record in self.all() for copy in record.copies}

    def change(self, picture: str, changed: Callable[[Record], Record]) -> Record:
        with self.locked():
            before = self.get(picture)
            record = changed(before)
            if record != before:
                self.save(record)
            return self.get(picture)

    def save(self, record: Record) -> None:
        path = self.home / f"{record.picture}.json"
        # Pydantic's own writer refuses file names that are not valid Unicode.
        text = json.dumps(AS_JSON.dump_python(record, warnings=False), default=float)
        with self.locked(), keeping_state():
            write_text(path, text, private=True)
            # As it will be read next time, with no number of another type.
            self._remember(AS_JSON.validate_python(json.loads(text)), status_on_disk(path))

    def delete(self, picture: str) -> None:
        with self.locked(), keeping_state():
            (self.home / f"{picture}.json").unlink(missing_ok=True)

    def save_about(self, **changes: object) -> None:
        with self.locked(), keeping_state():
            if (self.home / ABOUT).exists():
                self.about = read_about(self.home)
            inode = self.folder.stat().st_ino if self.folder.exists() else None
            self.about = self.about.model_copy(update={"inode": inode, **changes})
            write_text(self.home / ABOUT, json.dumps(self.about.model_dump()), private=True)

    def remember_profile(self, profile: Path | None) -> None:
        self.save_about(profile=str(profile.absolute()) if profile else None)

    def _remember(self, record: Record, status: tuple[int, ...]) -> None:
        self._known[record.picture] = status, record
        self._copied.update(copy.sha256 for copy in record.copies)
        self._pictures.update(dict.fromkeys(record.files, record.picture))
        for original in record.originals:
            self._ever_at[original.path].add(record.picture)
            if status_on_disk(Path(original.path)) == original.status:
                self._pictures[original.path] = record.picture


def state_folder() -> Path:
    return user_state_path("privlens")


def read_about(home: Path) -> About:
    return read_stored_json(home / ABOUT, About, FORMAT, VERSION, LARGEST_FILE)


class StateError(PrivlensError):
    """Without its records, privlens would not know its own copies, so nothing may go on."""


@contextmanager
def keeping_state() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StateError(
            f"{state_folder()}: {error.strerror or error}. privlens notes its copies and your "
            "decisions there. Make it writable, or set XDG_STATE_HOME to another folder"
        ) from error


def alias(name: str) -> str:
    """The same each time. Without this user's key, no guess at the name can be tested."""
    path = state_folder() / "key"
    with keeping_state():
        if not path.exists():
            write_text(path, secrets.token_hex(), private=True)
        return value_digest([path.read_text("utf-8"), name])[:8]
