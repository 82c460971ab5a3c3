"""The embeddings of the words to look for."""

from functools import partial
from pathlib import Path

import numpy as np

from privlens.core.errors import PrivlensError
from privlens.settings.vision import OpenVocabularySettings
from privlens.vision.text_embeddings import cached_embeddings
from privlens.vision.weights import hub_folder

# Names the cached embeddings. Change it when `encode` gives others.
RESULTS = "words 1"
FOR_WORDS = ("config.json", "*.safetensors", "vocab.json", "merges.txt")


def word_embeddings(settings: OpenVocabularySettings, words: list[str]) -> np.ndarray:
    """(words, dimensions), each of length 1."""
    made_by = [settings.weights, settings.revision, RESULTS]
    folder = partial(hub_folder, settings.weights, settings.revision, FOR_WORDS)
    return cached_embeddings(made_by, words, lambda new: encode(folder(), new))


def encode(folder: Path, words: list[str]) -> list[np.ndarray]:
    import torch
    from transformers import AutoTokenizer, OwlViTForObjectDetection

    tokenizer = AutoTokenizer.from_pretrained(folder)
    network = OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True).owlvit.eval()
    longest, embeddings = network.config.text_config.max_position_embeddings, []
    with torch.inference_mode():
        for word in words:  # alone, so that a word's embedding never depends on the others
            tokens = tokenizer(word.replace("_", " "), return_tensors="pt").input_ids
            if tokens.shape[1] > longest:
                raise PrivlensError(
                    f"words: '{word}' is too long: the network reads at most "
                    f"{longest - 2} tokens. A short English word is one"
                )
            embedding = network.text_projection(network.text_model(tokens).pooler_output[0])
            embeddings.append((embedding / embedding.norm()).numpy())
    return embeddings
