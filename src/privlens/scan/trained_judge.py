"""`--model`: the verdict of a model that the pipeline has trained."""

import logging
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from privlens.core.files import AnyPath
from privlens.models.store import load_model
from privlens.scan.observer import Observer, own_detector
from privlens.scan.reasons import reasons
from privlens.scan.result import Finding
from privlens.scan.sight import Sight
from privlens.scoring.metrics import is_private
from privlens.settings.plugins import named_code
from privlens.settings.vision import DetectorSettings, InferenceSettings, UltralyticsSettings
from privlens.vision.runner import Runner
from privlens.vision.text.kinds import kind_of_feature

# As the pipeline fits it on DIPA2. It was the default rule of the first release.
BUNDLED = {"strategy_3": Path(__file__).with_name("strategy_3.safetensors")}
UNEXPLAINED = "photo"  # the kind of finding where a model names nothing
log = logging.getLogger(__name__)


class ByModel:
    """Its findings are what speaks for a private verdict. It knows no level but medium."""

    def __init__(
        self,
        model: AnyPath,
        weights: AnyPath | None,
        code: str | Iterable[str],
        inference: InferenceSettings,
        threads: int,
    ) -> None:
        path, allowed = Path(model).expanduser(), named_code(code)
        path = path if path.exists() else BUNDLED.get(str(path), path)
        self._trained = trained = load_model(path, allowed)
        detector: DetectorSettings = (
            UltralyticsSettings(kind="ultralytics", weights=str(weights))
            if weights
            else own_detector(trained, path, allowed)
        )
        self.runner = Runner(partial(Observer, trained, detector), inference, threads)
        used = self.runner.networks[0].detector.weights_sha256
        if not weights and trained.features.get("weights_sha256") not in (None, used):
            log.warning("%s: its detector's weights have changed since it was trained", path)
        first = trained.folds[0]
        self.reads_text = bool(first.vocabulary.text)
        names = [] if first.settings.inputs == "embedding" else first.vocabulary.names
        self.kinds = [kind_of_feature(name) for name in names]

    def judge(self, sight: Sight, ignore: Collection[str]) -> tuple[list[Finding], list[str]]:
        x = sight.x.clone()
        if ignore:
            x[0, [kind in ignore for kind in self.kinds]] = 0
        private = is_private(self._trained.predict(x).item())
        boxes = [box for box in sight.objects if box.category not in ignore]
        words, names = reasons(self._trained.folds, x, private, boxes, sight.size)
        findings = []
        for kind in dict.fromkeys(map(kind_of_feature, names or [UNEXPLAINED])) if private else ():
            places = [box[2:] for box in (*boxes, *sight.read) if box.category == kind]
            findings += [Finding(kind, "medium", box) for box in places] or [
                Finding(kind, "medium")
            ]
        return findings, words
