"""The finder of concepts: it embeds views of a photo, and scores them against the prompts."""

from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np
from PIL import Image

from privlens.images.photos import Photo
from privlens.settings.vision import ConceptSettings
from privlens.vision.concepts.encoder import ImageEncoder
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer
from privlens.vision.concepts.views import views
from privlens.vision.finder import Observation
from privlens.vision.placement import Placement
from privlens.vision.text.kinds import PLATE

# When the parts of a photo are embedded too. Each costs as much as the whole.
Parts = Literal["always", "in doubt", "never"]
# A small, sensitive thing that scores between these on the whole photo leaves doubt.
DOUBT = (0.2, 0.9)


class ConceptFinder:
    """Without `prompts` it only embeds."""

    def __init__(
        self,
        settings: ConceptSettings,
        place: Placement,
        prompts: PromptSet | None = None,
        parts: Parts = "always",
    ) -> None:
        self._encoder = ImageEncoder(settings, place)
        self._prompts = prompts
        self._parts = parts
        self._scorer = Scorer(settings, prompts) if prompts else None

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        images = [views(photo, each.objects) for photo, each in zip(photos, known, strict=True)]
        known = self._embedded(
            [own if self._parts == "always" else own[:1] for own in images], known
        )
        if self._scorer is None or self._prompts is None:
            return known
        if self._parts == "in doubt":
            wanted = [
                own if is_in_doubt(self._scorer(each.embeddings), self._prompts) else own[:1]
                for own, each in zip(images, known, strict=True)
            ]
            known = self._embedded(wanted, known)
        return [replace(each, concepts=self._scorer.by_name(each.embeddings)) for each in known]

    def _embedded(
        self, images: list[list[Image.Image]], known: list[Observation]
    ) -> list[Observation]:
        """With an embedding for each of each photo's `images`. The first ones may be known. The
        rest of all photos are embedded together, so that a GPU gets whole batches."""
        lacking = [own[len(each.embeddings) :] for own, each in zip(images, known, strict=True)]
        new = iter(self._encoder.embed([image for own in lacking for image in own]))
        return [
            replace(each, embeddings=np.stack([*each.embeddings, *islice(new, len(own))]))
            for own, each in zip(lacking, known, strict=True)
        ]


def is_in_doubt(scores: np.ndarray, prompts: PromptSet) -> bool:
    """From the whole photo's scores (concepts,). Plates are left to the finder of text."""
    worth_a_look = [
        concept.small and concept.role == "sensitive" and name != PLATE
        for name, concept in prompts.concepts.items()
    ]
    return bool(DOUBT[0] <= scores[worth_a_look].max() < DOUBT[1])
