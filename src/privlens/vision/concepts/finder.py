"""The finder of concepts: it embeds views of a photo, and scores them against the prompts."""

from dataclasses import replace
from typing import Literal, Protocol

import numpy as np
from PIL import Image

from privlens.images.photos import Photo
from privlens.settings.vision import ConceptSettings
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.concepts.scorer import Scorer
from privlens.vision.concepts.views import views
from privlens.vision.exported.networks import ExportedEncoder
from privlens.vision.finder import Observation
from privlens.vision.placement import Placement
from privlens.vision.text.kinds import PLATE

# When the parts of a photo are embedded too. Each costs as much as the whole.
Parts = Literal["always", "in doubt", "never"]
# A small, sensitive thing that scores between these on the whole photo leaves doubt.
DOUBT = (0.2, 0.9)


class Encoder(Protocol):
    def embed(self, images: list[Image.Image]) -> np.ndarray:
        """(images, dimensions), each of length 1."""
        ...


class ConceptFinder:
    """Without `prompts` it only embeds."""

    def __init__(
        self,
        settings: ConceptSettings,
        place: Placement,
        prompts: PromptSet | None = None,
        parts: Parts = "always",
    ) -> None:
        self._encoder, self._prompts, self._parts = _encoder(settings, place), prompts, parts
        self._scorer = Scorer(settings, prompts) if prompts else None

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [self._find(photo, before) for photo, before in zip(photos, known, strict=True)]

    def _find(self, photo: Photo, known: Observation) -> Observation:
        images = views(photo, known.objects)
        embeddings = self._embed(
            images if self._parts == "always" else images[:1], known.embeddings
        )
        if self._scorer is None or self._prompts is None:
            return replace(known, embeddings=embeddings)
        if self._parts == "in doubt" and is_in_doubt(self._scorer(embeddings), self._prompts):
            embeddings = self._embed(images, embeddings)
        scores = dict(zip(self._scorer.names, self._scorer(embeddings).tolist(), strict=True))
        return replace(known, embeddings=embeddings, concepts=scores)

    def _embed(self, images: list[Image.Image], first: np.ndarray | None) -> np.ndarray:
        """`first` are the embeddings of as many of the images as are known already."""
        if first is None:
            return self._encoder.embed(images)
        rest = images[len(first) :]
        return np.concatenate([first, self._encoder.embed(rest)]) if rest else first


def is_in_doubt(scores: np.ndarray, prompts: PromptSet) -> bool:
    """From the whole photo's scores (concepts,). Plates are left to the finder of text."""
    worth_a_look = [
        concept.small and concept.role == "sensitive" and name != PLATE
        for name, concept in prompts.concepts.items()
    ]
    return bool(DOUBT[0] <= scores[worth_a_look].max() < DOUBT[1])


def _encoder(settings: ConceptSettings, place: Placement) -> Encoder:
    if place.is_exported:
        return ExportedEncoder(settings, place)
    from privlens.vision.concepts.image_encoder import ImageEncoder  # only this needs torch

    return ImageEncoder(settings, place)
