"""What `inference`, `concepts` and an entry of `detectors` may hold."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveInt

from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.sections import PluginSection, Section, Share

Threshold = Annotated[float, Field(ge=STORED_CONFIDENCE, le=1)]


class InferenceSettings(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_size: PositiveInt = 16


class DetectorSettings(Section):
    kind: str
    confidence: Threshold
    max_boxes: PositiveInt = 50


class UltralyticsSettings(DetectorSettings):
    weights: str = "yolov3u.pt"
    size: Annotated[int, Field(ge=32, le=4096, multiple_of=32)] = 416
    confidence: Threshold = 0.6
    iou: Share = 0.4


class HubSettings(DetectorSettings):
    weights: str
    revision: str = "main"
    size: Annotated[int, Field(ge=32, le=4096)] = 480
    confidence: Threshold = 0.8


class PluginDetector(DetectorSettings, PluginSection):
    model_config = ConfigDict(extra="allow")
    confidence: Threshold = 0.5


class ConceptSettings(Section):
    vocabulary: str | None = None
    weights: str = "google/siglip2-base-patch16-224"
    revision: str = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
    min_score: Annotated[float, Field(gt=0, le=1)] = 0.1

    def encoder(self) -> "ConceptSettings":
        """With only what decides an embedding."""
        return ConceptSettings(weights=self.weights, revision=self.revision)
