"""From the embeddings of a photo's views to one score per concept."""

from functools import partial

import numpy as np

from privlens.settings.vision import ConceptSettings
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.text_embeddings import cached_embeddings
from privlens.vision.weights import FOR_TEXT, hub_folder

# Names the cached embeddings of prompts. Change it when `_encode` gives others.
RESULTS = "ad26257090d970e0c4a0da777e3cd88195e68684a975b0abfb0303b980661dc2"
TOKENS = 64  # SigLIP was trained on captions padded to this length


class Scorer:
    """A concept's score is its prompts' share of a softmax over all prompts.

    SigLIP's own sigmoid scores differ by orders of magnitude between prompts, so no single
    threshold would suit them. Small concepts take their best view; others, the whole photo.
    """

    def __init__(self, settings: ConceptSettings, prompts: PromptSet) -> None:
        concepts = list(prompts.concepts.values())
        self.names = list(prompts.concepts)
        self._small = np.array([concept.small for concept in concepts])
        self._starts = np.cumsum([0, *(len(concept.prompts) for concept in concepts)])
        self._texts = scaled_text_embeddings(settings, prompts.prompts)

    def by_view(self, embeddings: np.ndarray) -> np.ndarray:
        """(views, dimensions) to (views, concepts)."""
        logits = embeddings.astype(np.float32) @ self._texts.T
        odds = np.exp(logits - logits.max(1, keepdims=True))
        # The last group is the background.
        return np.add.reduceat(odds, self._starts, axis=1)[:, :-1] / odds.sum(1, keepdims=True)

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        scores = self.by_view(embeddings)
        return np.where(self._small, scores.max(0), scores[0]).astype(float).round(4)

    def by_name(self, embeddings: np.ndarray) -> dict[str, float]:
        return dict(zip(self.names, self(embeddings).tolist(), strict=True))


def scaled_text_embeddings(settings: ConceptSettings, prompts: list[str]) -> np.ndarray:
    """(prompts, dimensions). Its product with a photo's embedding is each prompt's logit."""
    made_by = [settings.weights, settings.revision, RESULTS]
    return cached_embeddings(made_by, prompts, partial(_encode, settings))


def _encode(settings: ConceptSettings, prompts: list[str]) -> list[np.ndarray]:
    folder = hub_folder(settings.weights, settings.revision, FOR_TEXT)
    import torch
    from transformers import AutoTokenizer, SiglipModel

    tokenizer = AutoTokenizer.from_pretrained(folder)
    network = SiglipModel.from_pretrained(folder, use_safetensors=True).eval()
    embeddings = []
    with torch.inference_mode():
        for prompt in prompts:  # alone, so that a prompt's embedding never depends on the others
            tokens = tokenizer(
                prompt.lower(),
                padding="max_length",
                truncation=True,
                max_length=TOKENS,
                return_tensors="pt",
            )
            pooled = network.text_model(input_ids=tokens.input_ids).pooler_output[0]
            embeddings.append((network.logit_scale.exp() * pooled / pooled.norm()).numpy())
    return embeddings
