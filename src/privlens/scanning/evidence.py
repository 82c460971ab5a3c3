"""What counts, of all that the finders found in one picture."""

from dataclasses import dataclass, field

from privlens.core.regions import Region
from privlens.vision.text.kinds import PLATE, SURE, TEXT, UNREAD

# Doubtful plates count from this score of the concept of that name.
LOOKS_LIKE_A_PLATE = 0.5
PRESENT = 0.1  # a concept's score from which a profile is told of it


@dataclass(frozen=True)
class Evidence:
    size: tuple[int, int]
    candidates: list[Region]  # objects, down to the least confidence that detectors give
    threshold: float  # from which an object counts
    concepts: dict[str, float] = field(default_factory=dict)
    text: list[Region] = field(default_factory=list)  # lines, the details in them, and codes

    @property
    def objects(self) -> list[Region]:
        return [region for region in self.candidates if region.confidence >= self.threshold]

    @property
    def has_an_unread_plate(self) -> bool:
        """The photo looks as if it showed a plate, but none was read for certain."""
        is_read = any(region.kind == PLATE and region.confidence >= SURE for region in self.text)
        return not is_read and self.concepts.get(PLATE, 0) >= LOOKS_LIKE_A_PLATE

    @property
    def details(self) -> list[Region]:
        """What was read and is more than text."""
        least = 0 if self.has_an_unread_plate else SURE
        return [r for r in self.text if r.kind not in (TEXT, UNREAD) and r.confidence >= least]

    def notes(self) -> list[str]:
        has_unread = any(region.kind == UNREAD for region in self.text)
        return ["it shows text that could not be read"] if has_unread else []

    def share(self, area: float) -> float:
        return area / (self.size[0] * self.size[1])

    def confidences(self) -> dict[str, float]:
        """Of each kind that is present, as the pipeline's models are given them."""
        seen = {name: score for name, score in self.concepts.items() if score >= PRESENT}
        for region in (*self.objects, *self.details):
            seen[region.kind] = max(seen.get(region.kind, 0), region.confidence)
        return {name: round(confidence, 2) for name, confidence in sorted(seen.items())}
