"""What an entry of `datasets` may hold."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from privlens.core.joining import MatchBy
from privlens.settings.sections import PluginSection, Section, Seed, Share, WebAddress

DIPA2_ARCHIVE = (
    "https://github.com/sourasb05/Fed-DIPA2/archive/310b6ce4b07884e1afee5980aaaec121ac0fedf9.tar.gz"
)
DEFAULT_DETECTOR = "yolov3"
AFTER_LISTING = {"folds", "split_seed", "person", "vocabulary_size", "confidence", "skip_seeds"}
AFTER_LISTING |= {"detector", "concepts", "like", "alter", "frozen"}
OF_DETECTIONS = {"detections", "numbering", "box_origin", "box_units"}
OF_JOINS = {"missing", "match_by"}


class Alteration(Section):
    blur: Annotated[float, Field(ge=0, le=200)] | None = None  # a Gaussian's width, in pixels
    brightness: Annotated[float, Field(ge=0, le=10)] | None = None  # a factor
    noise: Annotated[float, Field(ge=0, le=255)] | None = None  # its standard deviation, of 255
    longer_side: Annotated[int, Field(ge=16)] | None = None
    jpeg_quality: Annotated[int, Field(ge=1, le=100)] | None = None

    def stated(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.stated():
            raise ValueError(f"give one of {', '.join(type(self).model_fields)}")
        return self


class DatasetSettings(Section):
    kind: str
    like: str | None = None  # the entry whose settings, photos and splits it starts from
    alter: Alteration | None = None
    frozen: bool | None = None  # by default, if it is altered
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    split_seed: Seed = 0
    person: str = "person"
    vocabulary_size: PositiveInt | None = None
    confidence: Share | None = None
    skip_seeds: list[Seed] = Field(default_factory=list)
    features: str | None = None
    feature_columns: list[str] = Field(default_factory=list)
    subgroups: list[str] = Field(default_factory=list)
    votes: Literal["any", "half", "majority", "all"] | Annotated[float, Field(gt=0, le=1)] = "half"
    missing: Literal["empty", "lost"] | None = None
    match_by: MatchBy | None = None
    # Whether photos may be added, so that none's split may depend on the others.
    may_grow: ClassVar[bool] = False

    def for_listing(self, with_detections: bool = False) -> Self:
        """With the defaults in place of all that first matters after the photos are listed."""
        fields = type(self).model_fields
        later = set(AFTER_LISTING)
        if not with_detections:
            later |= OF_DETECTIONS
        joins = self.features or getattr(self, "scenes", False) or getattr(self, "tags", None)
        if not (with_detections or joins):
            later |= OF_JOINS
        later &= fields.keys()
        defaults = {key: fields[key].get_default(call_default_factory=True) for key in later}
        if self.has_ready_detections and "detector" in fields:
            defaults["detector"] = None
        return self.model_copy(update=defaults)

    @property
    def is_frozen(self) -> bool:
        return self.alter is not None if self.frozen is None else self.frozen

    @property
    def may_have_annotators(self) -> bool:
        return False

    @property
    def has_objects(self) -> bool:
        return True

    @property
    def has_private_as_0(self) -> bool:
        """In the files that its labels come from."""
        is_published_so = self.kind in ("ipd_published", "picalert_tags")
        return is_published_so or getattr(self, "private_value", 1) == 0

    @property
    def brings_its_photos(self) -> bool:
        """Whether privlens composes or unpacks them, and so can do that again."""
        return self.kind == "demo" or (self.kind == "dipa2" and not getattr(self, "root", None))

    @property
    def has_ready_detections(self) -> bool:
        return True


class PhotoDataset(DatasetSettings):
    detector: str = DEFAULT_DETECTOR
    concepts: bool = True

    @property
    def has_ready_detections(self) -> bool:
        return False


class OwnDataset(PhotoDataset):
    may_grow = True
    detector: str | None = DEFAULT_DETECTOR  # type: ignore[assignment]
    manifest: str | None = None
    folder: str | None = None
    detections: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    tags: str | None = None  # a column of the manifest
    private_value: Annotated[int, Field(ge=0, le=1)] = 1
    numbering: Literal["coco", "from_1", "from_0"] | None = None
    box_origin: Literal["corner", "centre"] | None = None
    box_units: Literal["pixels", "shares", "percent"] | None = None

    @property
    def has_ready_detections(self) -> bool:
        return self.detections is not None or self.detector is None

    @property
    def may_have_annotators(self) -> bool:
        return self.manifest is not None

    @property
    def has_objects(self) -> bool:
        return self.detections is not None or self.detector is not None

    @model_validator(mode="before")
    @classmethod
    def _features_need_no_detector(cls, values: Any) -> Any:
        return (
            {"detector": None} | values if values.get("features") or values.get("tags") else values
        )

    @model_validator(mode="after")
    def _has_one_source(self) -> "OwnDataset":
        if (self.manifest is None) == (self.folder is None):
            raise ValueError("give either 'manifest' or 'folder'")
        if self.folder and (self.label_column or self.split_column or self.tags):
            raise ValueError("'label_column', 'split_column' and 'tags' need a 'manifest'")
        if self.detections and self.detector and "detector" in self.model_fields_set:
            raise ValueError("give either 'detector' or 'detections'")
        if not (self.has_objects or self.features or self.tags):
            raise ValueError("give a 'detector', 'detections', 'features' or 'tags'")
        return self


class DemoDataset(PhotoDataset):
    detector: str = "detr"
    concepts: bool = False
    pictures: Annotated[int, Field(ge=40, le=10_000)] = 240
    planted: Literal["person", "cat", "cup", "motorcycle"] = "person"
    noise: Annotated[float, Field(ge=0, le=0.5)] = 0.05


class Dipa2Dataset(PhotoDataset):
    root: str | None = None
    archive: WebAddress = DIPA2_ARCHIVE
    part: Literal["all", "results"] = "all"
    detector: str = "detr"
    folds: Annotated[int, Field(ge=2, le=20)] | None = 5
    subgroups: list[str] = Field(default_factory=lambda: ["country", "age", "gender"])

    @property
    def may_have_annotators(self) -> bool:
        return True


class PicAlertTags(DatasetSettings):
    root: str = "datasets/picalert-tags"
    person: str = "people"
    vocabulary_size: PositiveInt | None = 80


class FromZenodo(Section):
    source: str | None = None
    zenodo: WebAddress = "https://zenodo.org"
    tags: Literal["user", "deep", "both"] | None = None


class PrivacyAlert(PhotoDataset, FromZenodo):
    photos: str | None = None


class Published(DatasetSettings, FromZenodo):
    """One of the authors' curated datasets, with their detections."""

    detections: str | None = None
    confidence: Share | None = 0.6
    scenes: bool | str = False  # or the archive or folder that holds them
    split_column: str | None = None

    @model_validator(mode="after")
    def _has_its_tags(self) -> Self:
        if self.tags and self.kind != "privacyalert_published":
            raise ValueError("tags: of the published datasets, only PrivacyAlert has any")
        return self


class IpdPublished(Published):
    subgroups: list[str] = Field(default_factory=lambda: ["source"])


class Vispr(PhotoDataset):
    root: str = "datasets/vispr"
    subgroups: list[str] = Field(default_factory=lambda: ["attributes"])


class PluginDataset(PhotoDataset, PluginSection):
    model_config = ConfigDict(extra="allow")
    may_grow = True
    detector: str | None = DEFAULT_DETECTOR  # type: ignore[assignment]  # none: it brings detections

    @property
    def has_ready_detections(self) -> bool:
        return self.detector is None

    @property
    def may_have_annotators(self) -> bool:
        return True
