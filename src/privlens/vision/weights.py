"""Pretrained weights from the Hugging Face hub. After one download, no connection is opened."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest, value_digest
from privlens.core.progress import announce

FOR_PHOTOS = ("config.json", "*.safetensors", "preprocessor_config.json")
FOR_TEXT = ("config.json", "*.safetensors", "tokenizer.json", "tokenizer_config.json")


def model_folder(name: str, revision: str, needs: Sequence[str] = FOR_PHOTOS) -> Path:
    """The folder of a model, by hub name or by path, that holds the files in `needs`."""
    # Read when the libraries are imported, so callers come here first.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    folder = Path(name).expanduser()
    folder = folder if folder.is_dir() else _snapshot(name, revision, needs)
    if lacking := _lacking(folder, needs):
        raise PrivlensError(f"{name}: this model lacks {', '.join(lacking)}")
    return folder


def hub_folder(name: str, revision: str, needs: Sequence[str] = FOR_PHOTOS) -> Path:
    """`model_folder`, for those who go on to load it with Transformers."""
    folder = model_folder(name, revision, needs)
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return folder


def exact_revision(name: str, revision: str, used_before: Sequence[str] = ()) -> str:
    """The commit that a branch of the hub, such as `main`, stood for when it was first used."""
    if used_before:
        return used_before[0]
    return revision if Path(name).expanduser().is_dir() else model_folder(name, revision).name


def _snapshot(name: str, revision: str, needs: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import enable_progress_bars

    get = partial(
        snapshot_download,
        name,
        revision=revision,
        allow_patterns=["*.json", "*.txt", "*.safetensors"],
    )
    with suppress(OSError, ValueError):
        # An interrupted download, or another program, may have fetched only a part.
        if not _lacking(folder := Path(get(local_files_only=True)), needs):
            return folder
    announce(f"Downloading {name}. This is done once.")
    if "HF_HUB_DISABLE_PROGRESS_BARS" not in os.environ:
        enable_progress_bars()  # `hub_folder` switches them off, to hide those of loading
    try:
        return Path(get())
    except Exception as error:  # the hub's client raises many unrelated kinds
        raise PrivlensError(f"{name} at revision {revision}: cannot be fetched: {error}") from error


def _lacking(folder: Path, needs: Sequence[str]) -> list[str]:
    parts = [
        part
        for index in folder.glob("*.safetensors.index.json")
        for part in json.loads(index.read_bytes())["weight_map"].values()
    ]
    return [name for name in dict.fromkeys([*needs, *parts]) if not any(folder.glob(name))]


def weights_digest(folder: Path) -> str:
    digests = [_sha256(path) for path in sorted(folder.glob("*.safetensors"))]
    return digests[0] if len(digests) == 1 else value_digest(digests)


def _sha256(path: Path) -> str:
    """The hub's cache names a file by this hash, which saves reading 1.5 GB at every start."""
    name = path.resolve().name
    return name if re.fullmatch("[0-9a-f]{64}", name) else file_digest(path)
