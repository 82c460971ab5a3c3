"""What a dataset's module is given, and what it returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from privlens.core.files import Watch, unwatched
from privlens.core.joining import Manifest
from privlens.settings.datasets import DatasetSettings, PluginDataset
from privlens.settings.kinds import DATASETS

if TYPE_CHECKING:
    import pandas as pd

MAX_PHOTOS = 1_000_000
SAY_WHAT_IS_MISSING = (
    "If they hold no objects, set the dataset's `missing: empty`. If they were not looked at, set "
    "`missing: lost`"
)
CANNOT_LIST_EMPTY = (
    f"This format cannot list a photo in which nothing was found. {SAY_WHAT_IS_MISSING}"
)


def code_of(settings: DatasetSettings) -> dict[str, str]:
    """By kind: the module that reads a dataset, then any code of the user's that it calls."""
    if isinstance(settings, PluginDataset):
        return {"plug-in": "privlens.datasets.plugin", settings.kind: settings.kind}
    return {settings.kind: DATASETS[settings.kind].code}


def manifest_of(photos: "pd.DataFrame", settings: DatasetSettings) -> Manifest:
    """For joining a file to a table of `Listed` photos. Each needs an entry, until `missing` says
    what one without is."""
    needed = [] if settings.missing else photos.id[photos.lost == ""].tolist()
    paths = dict(zip(photos.id, photos.path, strict=True))
    return Manifest(paths, needed, settings.match_by, "the dataset's `match_by`")


@dataclass(frozen=True)
class Context:
    """What a dataset's module is given besides its settings."""

    name: str = "dataset"
    watch: Watch = unwatched
    timeout_seconds: float = 30


class Listed(NamedTuple):
    id: str
    label: int  # 1 is private
    split: str = ""
    path: str = ""
    url: str = ""
    lost: str = ""  # why the dataset itself has given this photo up


class Flagged(NamedTuple):
    """An object that a person marked as sensitive. The box is in shares of the photo's size."""

    id: str
    kind: str
    left: float
    top: float
    width: float
    height: float


class Judgement(NamedTuple):
    """What one person said of one photo."""

    id: str
    annotator: str
    label: int


class Tag(NamedTuple):
    id: str
    tag: str
    confidence: float


class Detection(NamedTuple):
    """The box is in pixels of the upright photo."""

    id: str
    category: str
    confidence: float
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Dataset:
    photos: list[Listed]
    note: str = ""  # shown with every table and figure
    is_privacyalert: bool = False
    flagged: list[Flagged] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)
    # Per subgroup's column, a cell for each judgement, or for each photo where there are none.
    subgroups: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # by id: related photos share one
    features: "pd.DataFrame | None" = None  # `id`, and a number per photo in each other column
    tags: list[Tag] | None = None


@dataclass(frozen=True)
class Ready:
    """Detections made elsewhere."""

    detections: list[Detection]
    categories: list[str]
    note: str = ""
    # The photos of which the source says nothing, not even that they hold no objects.
    without_entry: frozenset[str] = frozenset()
    # The size to which the boxes of a photo refer, if its file is not there to tell.
    nominal_size: tuple[int, int] | None = None


class Export(NamedTuple):
    """What a reader of one format has found."""

    detections: list[Detection]
    photos: list[str]  # of each entry, even one without boxes; empty for one that is not listed
    notes: list[str]  # what had to be assumed
    nominal_size: tuple[int, int] | None = None
