"""A plan: the regions to cover in each photo, as plain data (docs/formats.md)."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from privlens.core.errors import PrivlensError
from privlens.core.regions import Region
from privlens.scanning.results import Finding, Level
from privlens.settings.json_files import read_stored_json
from privlens.settings.sections import Section
from privlens.sharing.results import Status

FORMAT, VERSION = "privlens plan", 1
LARGEST_FILE = 1_000_000_000
MOST_REGIONS = 10_000  # in one photo
Stated = dict[str, str | bool | list[str] | None]  # the options that made it
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Name = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Pixels = Annotated[float, Field(strict=True, gt=-1e7, lt=1e7)]
Length = Annotated[PositiveFloat, Field(strict=True, lt=1e7)]


class PlannedRegion(Section):
    kind: Name  # why it is covered
    box: tuple[Pixels, Pixels, Length, Length]  # what is painted, margin included
    cover: bool = True
    # If there is one, only the part of the box within it is painted.
    outline: Annotated[list[tuple[Pixels, Pixels]], Field(min_length=3)] | None = None
    level: Level = "none"

    def as_region(self) -> Region:
        return Region(self.kind, 1.0, self.box, tuple(self.outline) if self.outline else None)


class Outcome(Section):
    """What verifying found. It holds for the copy with this hash alone."""

    copy_sha256: Sha256 | None = None
    status: Status
    covered: list[Finding] = Field(default_factory=list)
    left: list[Finding] = Field(default_factory=list)
    failed: list[Finding] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class PlannedPhoto(Section):
    path: str
    regions: Annotated[list[PlannedRegion], Field(max_length=MOST_REGIONS)]
    withheld: bool = False  # no copy is to be written
    # The rest is what a record adds.
    copy_name: str | None = None  # within the folder for the copies
    sha256: Sha256 | None = None
    size: tuple[PositiveInt, PositiveInt] | None = None
    metadata_removed: list[str] = Field(default_factory=list)
    outcome: Outcome | None = None

    def to_cover(self) -> list[Region]:
        return [region.as_region() for region in self.regions if region.cover]


class Plan(Section):
    format: Literal["privlens plan"]
    version: PositiveInt
    folder: str | None = None  # where the photos' paths start, seen from the plan's own folder
    options: Stated = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=dict)
    photos: Annotated[list[PlannedPhoto], Field(min_length=1)]


def read_plan(path: Path) -> Plan:
    if not path.is_file():
        raise PrivlensError(f"{path}: there is no such plan. `privlens clean --record` writes one")
    return read_stored_json(path, Plan, FORMAT, VERSION, LARGEST_FILE)
