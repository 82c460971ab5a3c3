"""`--model`: the verdict of a model that the pipeline has trained."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath
from privlens.features.vocabulary import kind_of_feature
from privlens.images.photos import Photo
from privlens.models.store import load_model
from privlens.scanning.evidence import Evidence
from privlens.scanning.judges import (
    Item,
    Judgement,
    Result,
    inference_settings,
    scanning_threads,
)
from privlens.scanning.results import Finding, Level
from privlens.scanning.trained.inputs import ModelFinder, model_input, own_detector
from privlens.scanning.trained.reasons import reasons
from privlens.scoring.metrics import is_private
from privlens.settings.plugins import named_code
from privlens.settings.vision import DetectorSettings, UltralyticsSettings
from privlens.vision.finder import Finder, Observation, observe
from privlens.vision.runner import Runner

# As the pipeline fits it on DIPA2.
BUNDLED = {"strategy_3": Path(__file__).with_name("strategy_3.safetensors")}
UNEXPLAINED = "photo"  # the kind of finding where a model names nothing


class ModelJudge:
    """Its findings are what speaks for a private verdict. The keywords are those of `Scanner`."""

    highest_level: Level = "medium"

    def __init__(
        self,
        model: AnyPath,
        detector: AnyPath | None = None,
        code: str | Iterable[str] = (),
        device: str = "auto",
        precision: str = "auto",
        fold: int | None = None,
    ) -> None:
        inference = inference_settings(device, precision)
        path, allowed = Path(model).expanduser(), named_code(code)
        path = path if path.exists() else BUNDLED.get(str(path), path)
        self._trained = trained = load_model(path, allowed).only_fold(fold)
        settings: DetectorSettings = (
            UltralyticsSettings(kind="ultralytics", weights=str(detector))
            if detector
            else own_detector(trained, path, allowed)
        )
        self._threshold = settings.confidence
        self._runner = Runner(
            partial(ModelFinder, trained, settings), inference, scanning_threads()
        )
        used = self._runner.finders[0].weights_sha256
        if not detector and trained.features.get("weights_sha256") not in (None, used):
            raise PrivlensError(
                f"{path}: its detector's weights have changed since it was trained. Restore them, "
                "train it again, or name the weights that you mean with --detector"
            )
        first = trained.folds[0]
        self.reads_text = bool(first.vocabulary.text)
        names = [] if first.settings.inputs == "embedding" else first.vocabulary.names
        self.kinds = [kind_of_feature(name) for name in names]

    def map(
        self, work: Callable[[Finder, list[Item]], list[Result]], items: Iterable[Item]
    ) -> Iterator[Result]:
        return self._runner.map(work, items)

    def observe(self, finder: Finder, photos: list[Photo]) -> list[Observation]:
        return observe(finder, photos)

    def kinds_in_a_name(self, name: str) -> list[str]:
        return []  # a model has learnt from pictures alone

    def model_input(self, found: Observation) -> torch.Tensor:
        return torch.tensor(model_input(self._trained, found, self._threshold))

    def judge(self, found: Observation, ignore: Collection[str], sha256: str = "") -> Judgement:
        evidence = Evidence(found.size, found.objects, self._threshold, text=found.text)
        x, trained = self.model_input(found), self._trained
        trained = trained.only_fold(trained.fold_that_held_out(sha256))
        objects = [region for region in evidence.objects if region.kind not in ignore]
        if trained.folds[0].takes_boxes:
            x = self.model_input(replace(found, objects=objects))
        elif ignore:
            x[0, [kind in ignore for kind in self.kinds]] = 0
        private = bool(is_private(trained.predict(x).item(), trained.private_above))
        words, names = reasons(trained.folds, x, private, objects, found.size)
        if not private:
            return Judgement([], words, evidence)
        findings = []
        for kind in dict.fromkeys(map(kind_of_feature, names or [UNEXPLAINED])):
            located = [
                Finding(kind, "medium", r.box) for r in objects + found.text if r.kind == kind
            ]
            findings += located or [Finding(kind, "medium")]
        return Judgement(findings, words, evidence)
