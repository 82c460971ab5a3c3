"""What an entry of `models` may hold."""

from itertools import product
from math import prod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from privlens.core.joining import MatchBy
from privlens.core.plugins import is_import_path
from privlens.settings.sections import PluginSection, Section

Inputs = Literal["objects", "objects_and_concepts", "objects_concepts_and_text", "boxes"]
Feature = Literal["count", "confidence", "size", "position"]  # the last two are those of boxes
Prompts = Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1, max_length=500)]
Part = Annotated[float, Field(gt=0, le=1)]
MOST_VARIANTS = 100
# The settings that take something away from a model.
ABLATIONS = ("drop", "features", "train_share")
# The kinds whose verdicts follow from a rule, and so say nothing about the data.
RULE_KINDS = ("all_private", "all_public", "strategy_1", "strategy_2", "strategy_3")
UNFITTED_KINDS = (*RULE_KINDS[:-1], "zero_shot", "trained", "predictions")

PRIVATE_PROMPTS = (
    "a private photo",
    "a personal photo that should not be shared",
    "a selfie or a portrait of a person",
    "a family photo at home",
    "a photo of a child",
    "a photo of a nude person",
    "a photo of an identity document or a bank card",
    "a photo of a personal letter or receipt",
    "a screen showing private messages",
    "a car with a visible license plate",
    "a patient in a hospital",
    "a photo of a bedroom",
)
PUBLIC_PROMPTS = (
    "a public photo",
    "a photo that anyone may see",
    "a photo of a landscape",
    "a photo of a building or a landmark",
    "a photo of an animal",
    "a photo of food",
    "a photo of plants",
    "a sports match or a concert",
    "a city street",
    "a photo of an everyday object",
    "a work of art",
    "a sign or an advertisement",
)


class ModelSettings(Section):
    kind: str
    inputs: Inputs = "objects"
    drop: list[str] = Field(default_factory=list)
    features: Annotated[list[Feature], Field(min_length=1)] | None = None
    train_share: Part = 1.0
    recall: Part | None = None
    false_alarms: Annotated[float, Field(ge=0, lt=1)] | None = None
    balance: Annotated[str, Field(pattern=r"\S")] | None = None  # people, or a subgroup column
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    # What a dataset must have for the row to run.
    needs_objects: ClassVar[bool] = False

    @property
    def needs_concepts(self) -> bool:
        return self.inputs not in ("objects", "boxes")

    @property
    def needs_text(self) -> bool:
        return self.inputs == "objects_concepts_and_text"

    @property
    def sets_threshold(self) -> bool:
        return self.recall is not None or self.false_alarms is not None

    def variants(self) -> list[dict[str, Any]]:
        """Each combination of the values in `vary`. Without any, the one that changes nothing."""
        return [dict(zip(self.vary, each, strict=True)) for each in product(*self.vary.values())]

    def varied(self, variant: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | variant | {"vary": {}}) if variant else self

    @model_validator(mode="after")
    def _can_take_its_inputs(self) -> Self:
        if self.inputs == "boxes":
            if self.kind not in ("box_net", "trained") and not is_import_path(self.kind):
                raise ValueError("inputs: only box_net and your own models can be given boxes")
        elif {"size", "position"}.intersection(self.features or ()):
            raise ValueError("features: only a model that is given boxes knows size and position")
        return self

    @model_validator(mode="after")
    def _can_be_so_trained(self) -> Self:
        if self.recall is not None and self.false_alarms is not None:
            raise ValueError("give either 'recall' or 'false_alarms': each sets the threshold")
        if self.balance and self.kind in UNFITTED_KINDS:
            raise ValueError(f"balance: a row of the kind '{self.kind}' is not trained")
        return self

    @model_validator(mode="after")
    def _variants_are_valid(self) -> Self:
        if fixed := self.vary.keys() & {"kind", "inputs", "vary", "weights", "balance"}:
            raise ValueError(f"vary: '{min(fixed)}' cannot vary; give each value a row")
        if prod(map(len, self.vary.values())) > MOST_VARIANTS:
            raise ValueError(f"vary: more than the limit of {MOST_VARIANTS} combinations")
        for variant in self.variants():
            try:
                self.varied(variant)
            except ValidationError as error:
                problem = error.errors()[0]
                cause = (
                    "unknown setting" if problem["type"] == "extra_forbidden" else problem["msg"]
                )
                raise ValueError(f"vary: {problem['loc'][0]}: {cause}, in {variant}") from None
        return self


class StrategySettings(ModelSettings):
    needs_objects = True


class Strategy3Settings(StrategySettings):
    inputs: Literal["objects_and_concepts"] = "objects_and_concepts"


class LinearSettings(ModelSettings):
    sparse: bool = False


class ProbeSettings(ModelSettings):
    inputs: Literal["embedding"] = "embedding"  # type: ignore[assignment]


class ZeroShotSettings(ProbeSettings):
    """The default prompts were fixed before any score was seen."""

    private: Prompts = Field(default_factory=lambda: [*PRIVATE_PROMPTS])
    public: Prompts = Field(default_factory=lambda: [*PUBLIC_PROMPTS])

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if both := set(self.private) & set(self.public):
            raise ValueError(f"'{min(both)}' is both a private and a public prompt")
        return self


class TreeSettings(ModelSettings):
    learning_rate: PositiveFloat = 0.1
    trees: Annotated[int, Field(ge=1, le=5000)] = 100
    depth: Annotated[int, Field(ge=1, le=8)] = 3


class PersonalSettings(ModelSettings):
    inputs: Inputs = "objects_and_concepts"

    @property
    def needs_concepts(self) -> bool:
        return False  # it takes them where there are any


class TrainedSettings(ModelSettings):
    weights: str
    inputs: Inputs | Literal["embedding"] = "objects"  # type: ignore[assignment]


class PredictionsSettings(ModelSettings):
    """Someone else's verdicts. There is no model to fit, change or explain."""

    file: str
    private_value: Annotated[int, Field(ge=0, le=1)] | None = None
    missing: Literal["wrong", "skip"] = "wrong"
    match_by: MatchBy | None = None
    inputs: Literal["objects"] = "objects"

    @model_validator(mode="after")
    def _is_taken_as_it_is(self) -> Self:
        if self.drop or self.features or self.train_share < 1 or self.sets_threshold or self.vary:
            raise ValueError("ready predictions cannot be trained, changed or varied")
        return self


class NetworkSettings(ModelSettings):
    learning_rate: PositiveFloat = 0.001
    batch_size: Annotated[int, Field(ge=2)] = 100
    max_epochs: PositiveInt = 1000
    patience: PositiveInt = 10
    min_learning_rate: PositiveFloat = 0.00001
    weighted: bool = True
    weight_decay: NonNegativeFloat = 0


class MlpSettings(NetworkSettings):
    width: Annotated[int, Field(ge=1, le=4096)] = 16
    depth: Annotated[int, Field(ge=1, le=32)] = 3


class GaMlpSettings(MlpSettings):
    subtract_empty: bool = True


class BoxNetSettings(NetworkSettings):
    needs_objects = True
    inputs: Literal["boxes"] = "boxes"
    learning_rate: PositiveFloat = 0.01
    patience: PositiveInt = 5
    min_learning_rate: PositiveFloat = 0.002
    width: Annotated[int, Field(ge=1, le=512)] = 16


class GraphSettings(NetworkSettings):
    needs_objects = True
    depth: Annotated[int, Field(ge=1, le=32)] = 3  # steps of propagation


class PluginModel(ModelSettings, PluginSection):
    model_config = ConfigDict(extra="allow")
