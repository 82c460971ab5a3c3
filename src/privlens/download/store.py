"""Downloaded photos, kept by URL and shared by all datasets, with a ledger of the answers."""

import hashlib
import sqlite3
import threading
from pathlib import Path
from typing import NamedTuple

from privlens.core.files import atomic, file_digest
from privlens.core.git import HOLDS_SECRET
from privlens.download.fetch import Answer, Status

# The dot keeps it apart from any dataset's name.
FOLDER = Path("data/photos/by.url")
WITHOUT_SECRET = "signed:"


class Outcome(NamedTuple):
    status: Status
    detail: str = ""
    sha256: str = ""


def stored_path(url: str, folder: Path = FOLDER) -> Path:
    """Named by a hash, so that no id or URL can choose where a file is written."""
    if url.startswith(WITHOUT_SECRET):
        return folder / Path(url.removeprefix(WITHOUT_SECRET)).name
    return folder / hashlib.sha256(url.encode()).hexdigest()[:32]


def without_secret(url: str) -> str:
    """What may be versioned of a URL. Any but a plain web address is reduced to its hash."""
    is_plain = url.lower().startswith(("http://", "https://")) and not HOLDS_SECRET.search(url)
    return url if is_plain or not url else WITHOUT_SECRET + stored_path(url).name


class Store:
    def __init__(self, folder: Path = FOLDER) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._lock = threading.Lock()
        self._ledger = sqlite3.connect(
            folder / "ledger.sqlite", check_same_thread=False, isolation_level=None
        )
        self._ledger.executescript(
            "PRAGMA synchronous = OFF; PRAGMA user_version = 1;"
            "CREATE TABLE IF NOT EXISTS answers (url PRIMARY KEY, status, detail, sha256)"
        )

    def close(self) -> None:
        self._ledger.close()

    def path(self, url: str) -> Path:
        return stored_path(url, self._folder)

    def known(self, url: str) -> Outcome | None:
        with self._lock:
            query = "SELECT status, detail, sha256 FROM answers WHERE url = ?"
            row = self._ledger.execute(query, [url]).fetchone()
        if row is None:
            return None
        outcome, path = Outcome(Status(row[0]), *row[1:]), self.path(url)
        intact = not outcome.sha256 or (path.is_file() and file_digest(path) == outcome.sha256)
        return outcome if intact else None

    def keep(self, url: str, answer: Answer) -> Outcome:
        sha256 = hashlib.sha256(answer.body).hexdigest() if answer.body else ""
        outcome = Outcome(answer.status, answer.detail, sha256)
        with self._lock:  # the ledger first: a photo that is on disk is then always known
            self._ledger.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", [url, *outcome])
        if answer.body:
            with atomic(self.path(url)) as scratch:
                scratch.write_bytes(answer.body)
        return outcome
