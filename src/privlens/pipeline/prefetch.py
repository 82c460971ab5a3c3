"""Fetches the weights that the settings need, for a cluster whose nodes have no internet."""

from pathlib import Path

from privlens.pipeline.startup import errors_in_one_line
from privlens.settings.study import Settings
from privlens.settings.vision import FromTheHub, UltralyticsSettings
from privlens.vision import weights


def run(settings: Settings, log: str) -> None:
    with errors_in_one_line():
        Path(log).write_text("".join(f"{path}\n" for path in fetch_weights(settings)), "utf-8")


def fetch_weights(settings: Settings) -> list[Path]:
    """Of each selected dataset, and of those that it takes splits or models from."""
    fetched = []
    names = list(settings.selected)
    for name in names:
        own = settings.for_dataset(name)
        names += [like] if (like := own.source.like) and like not in names else []
        if isinstance(own.detector, FromTheHub):
            fetched.append(weights.model_folder(own.detector.weights, own.detector.revision))
        elif isinstance(own.detector, UltralyticsSettings):
            from privlens.vision.detectors.yolo import weights_file

            fetched.append(weights_file(own.detector.weights))
        if own.uses_concepts:
            needs = weights.FOR_PHOTOS + weights.FOR_TEXT
            fetched.append(weights.model_folder(own.concepts.weights, own.concepts.revision, needs))
    return fetched
