"""The editable file of concepts and their prompts."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from privlens.settings.sections import Section
from privlens.settings.yaml_files import read_yaml, validate

DEFAULT_FILE = Path(__file__).with_name("concepts.yaml")
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Prompts = Annotated[list[Text], Field(min_length=1, max_length=500)]


class Concept(Section):
    role: Literal["sensitive", "setting", "context"]
    small: bool = False
    prompts: Prompts


class PromptSet(Section):
    concepts: Annotated[dict[Text, Concept], Field(min_length=1, max_length=500)]
    background: Prompts

    @property
    def prompts(self) -> list[str]:
        own = [prompt for concept in self.concepts.values() for prompt in concept.prompts]
        return own + self.background


def read_prompts(path: Path = DEFAULT_FILE) -> PromptSet:
    return validate(PromptSet, read_yaml(path), path)
