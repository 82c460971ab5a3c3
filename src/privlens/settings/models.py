"""What an entry of `models` may hold."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt

from privlens.settings.sections import PluginSection, Section

Inputs = Literal["objects", "objects_and_concepts"]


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


class PluginModel(ModelSettings, PluginSection):
    model_config = ConfigDict(extra="allow")
