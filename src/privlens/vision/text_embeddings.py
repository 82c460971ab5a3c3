"""Embeddings of prompts and words, kept on disk: a text tower takes seconds to load."""

from collections.abc import Callable

import numpy as np
from platformdirs import user_cache_path
from safetensors.numpy import load_file, save

from privlens.core.files import atomic, value_digest


def cached_embeddings(
    made_by: list[str], texts: list[str], encode: Callable[[list[str]], list[np.ndarray]]
) -> np.ndarray:
    """(texts, dimensions). `encode` is given those that `made_by` has not embedded before."""
    folder = user_cache_path("privlens") / "prompts"
    paths = {text: folder / value_digest([*made_by, text])[:32] for text in texts}
    if new := [text for text, path in paths.items() if not path.is_file()]:
        for text, embedding in zip(new, encode(new), strict=True):
            with atomic(paths[text]) as scratch:
                scratch.write_bytes(save({"embedding": embedding}))
    return np.stack([load_file(paths[text])["embedding"] for text in texts])
