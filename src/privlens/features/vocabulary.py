"""The names behind the rows of a feature matrix. They travel with features and weights."""

from dataclasses import dataclass, field

from privlens.core.errors import PrivlensError, suggestion


@dataclass(frozen=True)
class Vocabulary:
    objects: list[str]
    person: str
    # Each concept's role: sensitive, setting or context.
    concepts: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.objects, *self.concepts]

    @property
    def person_index(self) -> int:
        if self.person not in self.objects:
            raise PrivlensError(
                f"no category is named '{self.person}'. Set the dataset's 'person' to the one "
                f"that means a person; {suggestion(self.person, self.objects)}"
            )
        return self.objects.index(self.person)

    def seen_by(self, inputs: str) -> "Vocabulary":
        """The part that a model with these inputs is given. Objects come first in both."""
        return self if inputs == "objects_and_concepts" else Vocabulary(self.objects, self.person)
