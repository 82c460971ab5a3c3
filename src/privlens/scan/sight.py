"""All that the networks saw in one picture."""

from dataclasses import dataclass, field
from typing import Any

from privlens.core.boxes import Found
from privlens.vision.text import kinds

PERSON, FACE = "person", "face"
# Doubtful plates count from this score of the concept of that name.
LOOKS_LIKE_A_PLATE = 0.5


@dataclass(frozen=True)
class Sight:
    size: tuple[int, int]
    detected: list[Found]  # down to the least confidence that detectors give
    confidence: float  # from which an object counts
    concepts: dict[str, float] = field(default_factory=dict)
    read: list[Found] = field(default_factory=list)  # text and codes
    x: Any = None  # a trained model's input

    @property
    def objects(self) -> list[Found]:
        return [box for box in self.detected if box.confidence >= self.confidence]

    @property
    def details(self) -> list[Found]:
        """What was read and is more than text."""
        has_plate = self.concepts.get(kinds.PLATE, 0) >= LOOKS_LIKE_A_PLATE
        read = [box for box in self.read if box.category != kinds.TEXT]
        sure = [box for box in read if box.confidence >= kinds.SURE]
        is_explained = any(box.category == kinds.PLATE for box in sure)
        return read if has_plate and not is_explained else sure

    def share(self, box: Found) -> float:
        return box.width * box.height / (self.size[0] * self.size[1])

    def confidences(self) -> dict[str, float]:
        """Of each kind that is present, as the pipeline's models are given them."""
        seen = {name: score for name, score in self.concepts.items() if score >= 0.1}
        for box in (*self.objects, *self.details):
            seen[box.category] = max(seen.get(box.category, 0), box.confidence)
        return {name: round(confidence, 2) for name, confidence in sorted(seen.items())}
