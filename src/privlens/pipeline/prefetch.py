"""Fetches the weights that the settings need, for a cluster whose nodes have no internet."""

from privlens.settings.loading import Settings
from privlens.settings.vision import FromTheHub, UltralyticsSettings
from privlens.vision import weights


def fetch_weights(settings: Settings) -> None:
    """Of each selected dataset, and of those that it takes splits or models from."""
    names = list(settings.selected)
    for name in names:
        own = settings.for_dataset(name)
        names += [like] if (like := own.source.like) and like not in names else []
        if isinstance(own.detector, FromTheHub):
            weights.model_folder(own.detector.weights, own.detector.revision)
        elif isinstance(own.detector, UltralyticsSettings):
            from privlens.vision.detectors.yolo import weights_file

            weights_file(own.detector.weights)
        if own.uses_concepts:
            needs = weights.FOR_PHOTOS + weights.FOR_TEXT
            weights.model_folder(own.concepts.weights, own.concepts.revision, needs)
