"""What every section of params.yaml is, and the sections that have no kinds.

docs/settings.md describes every key.
"""

from collections.abc import Collection
from typing import Annotated

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
WebAddress = Annotated[str, Field(pattern=r"^https?://")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def stated_or_known(section: BaseModel, known: Collection[str]) -> dict[str, object]:
    """Its values, without the settings that are at their defaults and not among the `known`.
    Hashing these lets a setting be added without making any stored result stale."""
    declared = type(section).model_fields
    return {
        name: value
        for name, value in section
        if name in known
        or name not in declared
        or value != declared[name].get_default(call_default_factory=True)
    }


class PluginSection(Section):
    """Names a user's code as its `kind`. Its further keys are that code's own settings, and are
    checked once it is imported (settings/plugins.py)."""

    model_config = ConfigDict(extra="allow")
    kind: str


class DownloadSettings(Section):
    workers: Annotated[int, Field(ge=1, le=256)] = 8
    timeout_seconds: PositiveFloat = 30
    attempts: PositiveInt = 5
    first_pause_seconds: PositiveFloat = 0.5
    patience_seconds: PositiveFloat = 120
    max_megabytes: PositiveFloat = 200
    allow_incomplete: bool = False


class ExplainSettings(Section):
    steps: Annotated[int, Field(ge=2)] = 16
    max_steps: Annotated[int, Field(ge=2, le=4096)] = 1024
    max_gap: PositiveFloat = 0.01
    exact_up_to: Annotated[int, Field(ge=1, le=16)] = 10
    explainers: list[str | PluginSection] = ["occlusion", "deeplift", "rise"]
    checked_photos: PositiveInt = 100
    on_pixels: NonNegativeInt = 0  # photos

    @property
    def explainer_kinds(self) -> list[str]:
        return [entry if isinstance(entry, str) else entry.kind for entry in self.explainers]

    @model_validator(mode="after")
    def _cap_is_above_start(self) -> "ExplainSettings":
        if self.max_steps < self.steps:
            raise ValueError("'max_steps' is below 'steps'")
        return self


class ReportSettings(Section):
    photos: bool = True
    share_photos: bool = False
    gallery_photos: PositiveInt = 2000
    baseline: str = "strategy_2"
    headline: str | None = None
    names: dict[str, str] = {}
    figure_models: Annotated[list[str], Field(max_length=4)] = []
    figure_photos: Annotated[list[str], Field(max_length=10)] = []
