"""Trained models as safetensors, with all that is needed to apply them to a new photo."""

from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from privlens.errors import PrivlensError
from privlens.files import atomic
from privlens.models.base import Classifier
from privlens.registry import MODELS
from privlens.settings.sections import ModelSettings
from privlens.storage import About, read_stamp, stamp
from privlens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Trained:
    folds: list[Classifier]  # one, unless the dataset was cross-validated
    features: About  # the vocabulary, the detector and the concepts behind its inputs


def build(settings: ModelSettings, vocabulary: Vocabulary) -> Classifier:
    return MODELS[settings.kind].load()(settings, vocabulary.seen_by(settings.inputs)).eval()


def save_model(path: Path, trained: Trained) -> None:
    tensors = {
        f"{fold}.{name}": tensor.contiguous()
        for fold, model in enumerate(trained.folds)
        for name, tensor in model.state_dict().items()
    }
    settings = trained.folds[0].settings.model_dump()
    about = {"model": settings, "folds": len(trained.folds), "features": trained.features}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors, stamp("weights", about)))


def load_model(path: Path) -> Trained:
    try:
        with safe_open(path, "pt") as file:
            about = read_stamp(path, "weights", (file.metadata() or {}).get("privlens"))
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise PrivlensError(f"{path}: not readable as a model's weights: {error}") from error
    settings = MODELS[about["model"]["kind"]].settings.model_validate(about["model"])
    assert isinstance(settings, ModelSettings)
    vocabulary = Vocabulary(**about["features"]["vocabulary"])
    folds = [build(settings, vocabulary) for _ in range(about["folds"])]
    for fold, model in enumerate(folds):
        own = {
            name.partition(".")[2]: t for name, t in tensors.items() if name.startswith(f"{fold}.")
        }
        model.load_state_dict(own)
    return Trained(folds, about["features"])
