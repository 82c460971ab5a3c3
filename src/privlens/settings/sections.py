"""What each section of params.yaml may hold. docs/settings.md describes every key."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

# Detectors store every box down to this confidence, so the threshold can change for free.
STORED_CONFIDENCE = 0.05

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
WebAddress = Annotated[str, Field(pattern=r"^https?://")]
Inputs = Literal["objects", "objects_and_concepts"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DatasetSettings(Section):
    kind: str
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    split_seed: Seed = 0
    person: str = "person"
    vocabulary_size: PositiveInt | None = None
    confidence: Share | None = None
    skip_seeds: list[Seed] = []

    @property
    def has_ready_detections(self) -> bool:
        return True


class PhotoDataset(DatasetSettings):
    detector: str = "yolov3"
    concepts: bool = True

    @property
    def has_ready_detections(self) -> bool:
        return False


class OwnDataset(PhotoDataset):
    manifest: str | None = None
    folder: str | None = None
    detections: str | None = None
    private_value: Annotated[int, Field(ge=0, le=1)] = 1

    @property
    def has_ready_detections(self) -> bool:
        return self.detections is not None

    @model_validator(mode="after")
    def _has_one_source(self) -> "OwnDataset":
        if (self.manifest is None) == (self.folder is None):
            raise ValueError("give either 'manifest' or 'folder'")
        return self


class DemoDataset(PhotoDataset):
    detector: str = "detr"
    concepts: bool = False
    pictures: Annotated[int, Field(ge=40, le=10_000)] = 240
    planted: Literal["person", "cat", "cup", "motorcycle"] = "person"
    noise: Annotated[float, Field(ge=0, le=0.5)] = 0.05


class Dipa2Dataset(PhotoDataset):
    root: str
    detector: str = "detr"
    folds: Annotated[int, Field(ge=2, le=20)] | None = 5


class PicAlertTags(DatasetSettings):
    root: str
    person: str = "people"
    vocabulary_size: PositiveInt | None = 80


class FromZenodo(Section):
    source: str | None = None
    zenodo: WebAddress = "https://zenodo.org"


class PrivacyAlert(PhotoDataset, FromZenodo):
    photos: str | None = None


class PrivacyAlertPublished(DatasetSettings, FromZenodo):
    detections: str | None = None
    confidence: Share | None = 0.6


class DownloadSettings(Section):
    workers: Annotated[int, Field(ge=1, le=256)] = 8
    timeout_seconds: PositiveFloat = 30
    attempts: PositiveInt = 5
    first_pause_seconds: PositiveFloat = 0.5
    patience_seconds: PositiveFloat = 120
    max_megabytes: PositiveFloat = 200
    allow_incomplete: bool = False


class InferenceSettings(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_size: PositiveInt = 16


class DetectorSettings(Section):
    kind: str
    weights: str
    size: Annotated[int, Field(ge=32, le=4096)]
    confidence: Annotated[float, Field(ge=STORED_CONFIDENCE, le=1)]
    max_boxes: PositiveInt = 50


class UltralyticsSettings(DetectorSettings):
    weights: str = "yolov3u.pt"
    size: Annotated[int, Field(ge=32, le=4096, multiple_of=32)] = 416
    confidence: Annotated[float, Field(ge=STORED_CONFIDENCE, le=1)] = 0.6
    iou: Share = 0.4


class HubSettings(DetectorSettings):
    revision: str = "main"
    size: Annotated[int, Field(ge=32, le=4096)] = 480
    confidence: Annotated[float, Field(ge=STORED_CONFIDENCE, le=1)] = 0.8


class ConceptSettings(Section):
    vocabulary: str | None = None
    weights: str = "google/siglip2-base-patch16-224"
    revision: str = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
    min_score: Annotated[float, Field(gt=0, le=1)] = 0.1


class ModelSettings(Section):
    kind: str
    inputs: Inputs = "objects"


class Strategy3Settings(ModelSettings):
    inputs: Literal["objects_and_concepts"] = "objects_and_concepts"


class LinearSettings(ModelSettings):
    sparse: bool = False


class ProbeSettings(ModelSettings):
    inputs: Literal["embedding"] = "embedding"  # type: ignore[assignment]


class TreeSettings(ModelSettings):
    learning_rate: PositiveFloat = 0.1
    trees: Annotated[int, Field(ge=1, le=5000)] = 100
    depth: Annotated[int, Field(ge=1, le=8)] = 3


class NetworkSettings(ModelSettings):
    learning_rate: PositiveFloat = 0.001
    batch_size: Annotated[int, Field(ge=2)] = 100
    max_epochs: PositiveInt = 1000
    patience: PositiveInt = 10
    min_learning_rate: PositiveFloat = 0.00001
    weighted: bool = True


class GaMlpSettings(NetworkSettings):
    subtract_empty: bool = True


class ExplainSettings(Section):
    steps: Annotated[int, Field(ge=2)] = 16
    max_steps: Annotated[int, Field(ge=2, le=4096)] = 1024
    max_gap: PositiveFloat = 0.01
    exact_up_to: Annotated[int, Field(ge=1, le=16)] = 10
    explainers: list[str] = ["occlusion", "deeplift", "rise"]
    checked_photos: PositiveInt = 100

    @model_validator(mode="after")
    def _cap_is_above_start(self) -> "ExplainSettings":
        if self.max_steps < self.steps:
            raise ValueError("'max_steps' is below 'steps'")
        return self


class ReportSettings(Section):
    photos: bool = True
    gallery_photos: PositiveInt = 2000
