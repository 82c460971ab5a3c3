"""Pretrained weights from the Hugging Face hub. After one download, no connection is opened."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from privlens.errors import PrivlensError
from privlens.files import file_digest, value_digest


def hub_folder(name: str, revision: str) -> Path:
    # Read when the libraries are imported, so callers come here first.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers.utils import logging

    folder = Path(name).expanduser()
    folder = folder if folder.is_dir() else _snapshot(name, revision)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return folder


def _snapshot(name: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download

    get = partial(
        snapshot_download, name, revision=revision, allow_patterns=["*.json", "*.safetensors"]
    )
    with suppress(OSError, ValueError):
        folder = Path(get(local_files_only=True))
        if any(folder.glob("*.safetensors")):  # an interrupted download leaves only small files
            return folder
    try:
        return Path(get())
    except Exception as error:  # the hub's client raises many unrelated kinds
        raise PrivlensError(f"{name} at revision {revision}: cannot be fetched: {error}") from error


def weights_digest(folder: Path) -> str:
    digests = [file_digest(path) for path in sorted(folder.glob("*.safetensors"))]
    return digests[0] if len(digests) == 1 else value_digest(digests)
