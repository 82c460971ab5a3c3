"""What `inference`, `concepts` and an entry of `detectors` may hold."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, field_validator, model_validator

from privlens.core.errors import PrivlensError
from privlens.core.regions import STORED_CONFIDENCE
from privlens.core.spreadsheets import fold
from privlens.settings.sections import PluginSection, Section, Share
from privlens.settings.word_lists import read_words

OWL_VIT, OWL_VIT_REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
SHIPPED_WORDS = Path(__file__).with_name("privacy_words.txt")
MOST_WORDS, LONGEST_WORD = 1000, 80

Threshold = Annotated[float, Field(ge=STORED_CONFIDENCE, le=1)]


class InferenceSettings(Section):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_size: PositiveInt = 16

    def for_a_study(self) -> "InferenceSettings":
        """Here `auto` is float32, so that no table depends on the device that made it."""
        return (
            self.model_copy(update={"precision": "float32"}) if self.precision == "auto" else self
        )


class DetectorSettings(Section):
    kind: str
    confidence: Threshold
    max_boxes: PositiveInt = 50


class UltralyticsSettings(DetectorSettings):
    weights: str = "yolov3u.pt"
    size: Annotated[int, Field(ge=32, le=4096, multiple_of=32)] = 416
    confidence: Threshold = 0.6
    iou: Share = 0.4


class FromTheHub(DetectorSettings):
    weights: str
    revision: str = "main"


class HubSettings(FromTheHub):
    size: Annotated[int, Field(ge=32, le=4096)] = 480
    confidence: Threshold = 0.8


class OpenVocabularySettings(FromTheHub):
    weights: str = OWL_VIT
    confidence: Threshold = 0.1
    max_boxes: PositiveInt = 100
    iou: Share = 0.3
    words: list[str] | str | None = None  # or a file; by default the shipped ones

    def with_words_listed(self) -> Self:
        """In place of their file, so that they travel with features and weights."""
        if isinstance(self.words, list):
            return self
        path = Path(self.words or SHIPPED_WORDS).expanduser()
        if not path.exists():
            raise PrivlensError(f"{path}: no such file of words. A list is written as [face, car]")
        try:
            return self.model_copy(update={"words": self._usable(read_words(path))})
        except ValueError as error:
            raise PrivlensError(f"{path}: {error}") from None

    @model_validator(mode="before")
    @classmethod
    def _default_weights_are_pinned(cls, values: Any) -> Any:
        is_default = values.get("weights", OWL_VIT) == OWL_VIT
        return {"revision": OWL_VIT_REVISION} | values if is_default else values

    @field_validator("words")
    @classmethod
    def _usable(cls, words: Any) -> Any:
        if words == "" or words == []:
            raise ValueError("there are no words")
        if not isinstance(words, list):
            return words
        if len(words) > MOST_WORDS:
            raise ValueError(f"there are {len(words):,} words, but the limit is {MOST_WORDS:,}")
        words, seen = [" ".join(word.split()) for word in words], set()
        for word in words:
            if not word:
                raise ValueError("one of the words is empty")
            if len(word) > LONGEST_WORD:
                raise ValueError(f"'{word[:30]}…' is longer than {LONGEST_WORD} characters")
            if fold(word) in seen:
                raise ValueError(f"'{word}' is repeated")
            seen.add(fold(word))
        return words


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
