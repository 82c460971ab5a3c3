"""All that a review knows of one photo, and where that is kept between two starts.

An entry lies in the user's own state folder, not among the copies. It holds kinds, boxes, scores
and decisions, but no picture, name or path.
"""

from pathlib import Path
from typing import Literal

from platformdirs import user_state_path

from privlens.sharing.plan import PlannedPhoto, PlannedRegion
from privlens.core.files import real_path, real_place, value_digest, write_text
from privlens.scanning.evidence import Evidence
from privlens.settings.json_files import read_stored_json
from privlens.settings.sections import Section

FORMAT, VERSION, LARGEST_FILE = "privlens review", 1, 50_000_000
Decision = Literal["undecided", "accepted", "left out"]


class Entry(Section):
    format: Literal["privlens review"] = "privlens review"
    version: int = VERSION
    status_on_disk: list[int]  # of the file when it was read
    planned_for: str  # the hash of all but the photo that has decided `scanned`
    scanned: PlannedPhoto
    evidence: Evidence | None = None  # None if it could not be looked at
    edited: list[PlannedRegion] | None = None
    decision: Decision = "undecided"
    written: str = ""  # the `appearance` of the copy that this review has written

    @property
    def regions(self) -> list[PlannedRegion]:
        return self.scanned.regions if self.edited is None else self.edited

    @property
    def appearance(self) -> str:
        """Names what its copy shows."""
        return value_digest([self.scanned.sha256, self.planned().to_cover()])[:16]

    def planned(self) -> PlannedPhoto:
        """As it is painted if it is accepted."""
        return self.scanned.model_copy(update={"regions": self.regions, "withheld": False})

    def after(self, earlier: "Entry | None") -> "Entry":
        """This new scan, with those of the user's edits and decisions that still hold."""
        if earlier is None:
            return self
        entry = self
        if earlier.edited is not None and earlier.scanned.sha256 == self.scanned.sha256:
            new = [region for region in self.regions if region not in earlier.scanned.regions]
            entry = self.model_copy(update={"edited": earlier.edited + new})
        holds = earlier.decision == "left out" or (
            entry.evidence and entry.appearance == earlier.appearance
        )
        decision = earlier.decision if holds else "undecided"
        return entry.model_copy(update={"decision": decision, "written": earlier.written})


class Entries:
    """Those of the review that writes into one folder. A file each, so that saving one is quick."""

    def __init__(self, out: Path) -> None:
        self.folder = (
            user_state_path("privlens") / "reviews" / value_digest(str(real_path(out)))[:32]
        )

    def read(self, source: Path) -> Entry | None:
        path = self._path(source)
        return (
            read_stored_json(path, Entry, FORMAT, VERSION, LARGEST_FILE) if path.exists() else None
        )

    def write(self, source: Path, entry: Entry) -> None:
        write_text(self._path(source), entry.model_dump_json(), private=True)

    def _path(self, source: Path) -> Path:
        return self.folder / f"{value_digest(str(real_place(source)))[:32]}.json"


def status_on_disk(source: Path) -> list[int]:
    """It changes with the file's contents, and is much cheaper than their hash."""
    try:
        status = source.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
