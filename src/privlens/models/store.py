"""Trained models as safetensors, with all that is needed to apply them to a new photo."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.core.files import atomic
from privlens.core.storage import About, read_stamp, stamp
from privlens.features.vocabulary import Vocabulary
from privlens.models import adapted
from privlens.models.base import Classifier
from privlens.models.fast import model_code
from privlens.models.network import Network
from privlens.models.seen_photos import SeenPhotos
from privlens.settings.kinds import MODELS
from privlens.settings.models import ModelSettings, NetworkSettings, PluginModel
from privlens.settings.plugins import model_settings, paths_in

WEIGHTS = "weights.safetensors"
SEEN = "seen."  # the other tensors' names start with their fold


class SkippedRow(PrivlensError):
    """The weights file only says why its row was not trained."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: this row was skipped, as {reason}")
        self.reason = reason


@dataclass(frozen=True)
class Trained:
    folds: list[Classifier]  # one, unless the dataset was cross-validated
    features: About  # the vocabulary, the detector and the concepts behind its inputs
    row: ModelSettings | None = None  # with its `vary`
    chosen: list[dict[str, Any]] = field(default_factory=list)  # of those values, for each fold
    source: "Trained | None" = None  # for `kind: trained`
    seen: SeenPhotos | None = None  # weights before version 3 do not say
    # Whether each fold has only the source's fold of its number, in place of the mean of all.
    follows_folds: bool = False

    @property
    def private_above(self) -> float:
        """For photos of no fold."""
        return sum(model.private_above for model in self.folds) / len(self.folds)

    def about(self) -> About:
        """All that is needed to build the folds again."""
        return {
            "model": (self.row or self.folds[0].settings).model_dump(mode="json"),
            "folds": len(self.folds),
            "features": self.features,
            "chosen": self.chosen,
            "source": self.source and self.source.about(),
            "follows_folds": self.follows_folds,
        }

    def only_fold(self, fold: int | None) -> "Trained":
        if fold is None:
            return self
        if not 0 <= fold < len(self.folds):
            raise PrivlensError(
                f"there is no fold {fold}; this model has 0 to {len(self.folds) - 1}"
            )
        return replace(
            self, folds=[self.folds[fold]], chosen=self.chosen[fold : fold + 1], seen=None
        )

    def fold_that_held_out(self, sha256: str) -> int | None:
        """For a photo of the dataset on which it was cross-validated."""
        return self.seen.fold_that_held_out(sha256) if self.seen else None

    def predict(self, x: torch.Tensor) -> torch.Tensor:
        """For photos of no fold: the mean over the folds."""
        return torch.stack([model.predict(x) for model in self.folds]).mean(0)


def build(
    settings: ModelSettings,
    vocabulary: Vocabulary,
    fast: bool = True,
    source: Trained | None = None,
) -> Classifier:
    """An untrained model, in evaluation mode."""
    code = model_code(settings.kind, fast)
    checked = checked_settings(settings)
    with plugins.blamed_on(code):
        folds = [copy.deepcopy(source.folds)] if source else []
        model = plugins.load(code)(checked, vocabulary.seen_by(settings.inputs), *folds)
    return (adapted.Adapted(model) if adapted.is_needed(settings, vocabulary) else model).eval()


def checked_settings(settings: ModelSettings) -> Any:
    """A plug-in's settings can be checked only against its class."""
    if not isinstance(settings, PluginModel):
        return settings
    model = plugins.load(settings.kind)
    if not (isinstance(model, type) and issubclass(model, Classifier)):
        raise PrivlensError(f"{settings.kind}: must derive from privlens.Network or Classifier")
    base: type[ModelSettings] = NetworkSettings if issubclass(model, Network) else ModelSettings
    for entry in MODELS.built_in.values():  # one that derives from ours has its settings too
        if any(f"{parent.__module__}:{parent.__name__}" == entry.code for parent in model.__mro__):
            base = entry.settings  # type: ignore[assignment]
    return model_settings(settings, base, getattr(model, "Settings", None))


def files_named(settings: ModelSettings) -> list[Path]:
    """By a plug-in's own settings, in any of its variants."""
    variants = (checked_settings(settings.varied(variant)) for variant in settings.variants())
    return list(dict.fromkeys(paths_in(list(variants))))


def save_model(path: Path, trained: Trained) -> None:
    tensors = {
        f"{fold}.{name}": tensor.contiguous().clone()  # tied weights must not share memory
        for fold, model in enumerate(trained.folds)
        for name, tensor in model.state_dict().items()
    }
    if trained.seen:
        arrays = trained.seen.as_arrays()
        tensors |= {SEEN + name: torch.tensor(values) for name, values in arrays.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors, stamp("weights", trained.about())))


def save_skipped(path: Path, reason: str) -> None:
    """In the place of a row that could not be trained, since the workflow expects a file."""
    with atomic(path) as scratch:
        scratch.write_bytes(save({}, stamp("weights", {"skipped": reason})))


def load_model(path: Path, named_code: Collection[str] = (), fast: bool = True) -> Trained:
    """From a weights file or its folder. A file is data: any code that it names runs
    only if it is built in or in `named_code`."""
    path = path / WEIGHTS if path.is_dir() else path
    try:
        with safe_open(path, "pt") as file:
            about = read_stamp(path, "weights", (file.metadata() or {}).get("privlens"))
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        trained = _untrained(path, about, named_code, fast)
        if seen := {
            n.removeprefix(SEEN): t.numpy() for n, t in tensors.items() if n.startswith(SEEN)
        }:
            trained = replace(trained, seen=SeenPhotos.from_arrays(seen))
        for fold, model in enumerate(trained.folds):
            own = (name for name in tensors if name.startswith(f"{fold}."))
            _fill(model, {name.partition(".")[2]: tensors[name] for name in own})
    except (OSError, SafetensorError, RuntimeError, ValueError, LookupError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise PrivlensError(f"{path}: not readable as a model's weights: {cause}") from error
    return trained


def _untrained(path: Path, about: About, named_code: Collection[str], fast: bool) -> Trained:
    if "skipped" in about:
        raise SkippedRow(path, about["skipped"])
    require_named(path, kind := str(about["model"]["kind"]), named_code)
    row: Any = MODELS[kind].settings.model_validate(about["model"])
    source = about.get("source") and _untrained(path, about["source"], named_code, fast)
    chosen = about.get("chosen") or [{}] * about["folds"]
    vocabulary = Vocabulary(**about["features"]["vocabulary"])
    follows_folds = about.get("follows_folds", False)
    folds = []
    for fold, variant in enumerate(chosen):
        weights = source.only_fold(fold) if source and follows_folds else source
        folds.append(build(row.varied(variant), vocabulary, fast, weights))
    return Trained(folds, about["features"], row, chosen, source, follows_folds=follows_folds)


def require_named(weights: Path, kind: str, named_code: Collection[str]) -> None:
    if plugins.is_import_path(kind) and kind not in named_code:
        raise PrivlensError(
            f"{weights}: these weights need the code '{kind}'. If you trust it, name it yourself: "
            f"in params.yaml here, with `--code {kind}`, or with `code=` in Python"
        )


def _fill(model: Classifier, state: dict[str, torch.Tensor]) -> None:
    if not isinstance(adapted.unwrapped(model), Network):  # sizes may have been set by `fit`
        for name, tensor in model.state_dict(keep_vars=True).items():
            tensor.data = torch.empty_like(state[name])
    model.load_state_dict(state)
