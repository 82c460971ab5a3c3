"""The names behind the rows of a feature matrix. They travel with features and weights."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from privlens.core.errors import PrivlensError, suggestion
from privlens.vision.text.kinds import AS_FEATURE

# With more in a photo, as with an embedding's, explaining every photo in full would take hours.
MANY_CATEGORIES = 100
AS_CONCEPT = " (concept)"  # follows the name of a concept that a detector knows too
AS_TAG = " (tag)"  # follows every tag


def concept_names(concepts: Iterable[str], objects: Collection[str]) -> list[str]:
    return [name + AS_CONCEPT if name in objects else name for name in concepts]


def kind_of_feature(name: str) -> str:
    return name.removesuffix(AS_FEATURE).removesuffix(AS_CONCEPT)


@dataclass(frozen=True)
class Vocabulary:
    objects: list[str]
    person: str
    # Each concept's role: sensitive, setting or context.
    concepts: dict[str, str] = field(default_factory=dict)
    # The columns of a user's table. Each has its value as the confidence, and a count of zero.
    own: list[str] = field(default_factory=list)
    # The kinds of text and codes.
    text: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [*self.objects, *self.own, *self.tags, *self.concepts, *self.text]

    @property
    def has_person(self) -> bool:
        return self.person in self.objects or self.person in self.tags

    @property
    def person_index(self) -> int:
        if not self.has_person:
            raise PrivlensError(
                f"no category is named '{self.person}'. Set the dataset's 'person' to the one "
                f"that means a person; {suggestion(self.person, self.objects)}"
            )
        return self.names.index(self.person)

    def seen_by(self, inputs: str) -> "Vocabulary":
        """The part that a model with these inputs is given. It is a prefix of the whole."""
        if inputs == "objects_concepts_and_text":
            return self
        if inputs == "boxes":
            return Vocabulary(self.objects, self.person)
        return replace(self, concepts=self.concepts if "concepts" in inputs else {}, text=[])
