"""Detects the objects in each photo, once per photo and detector."""

from dataclasses import dataclass
from pathlib import Path

from privlens.core import plugins
from privlens.core.boxes import STORED_CONFIDENCE
from privlens.core.files import value_digest
from privlens.core.fingerprints import results_digest
from privlens.settings.kinds import DETECTORS
from privlens.settings.loading import Settings
from privlens.settings.plugins import keywords
from privlens.settings.vision import DetectorSettings, InferenceSettings, PluginDetector
from privlens.stages.job import Code, Job, no_effect

FOLDER = "data/detect/{dataset}/objects"
OUTPUTS = ("detections.parquet", "examined.parquet")
LOG = "detect"
PHOTOS_SEEN = "examined.parquet"


@dataclass(frozen=True)
class Reads:
    located: Path
    on_disk: Path
    detector: DetectorSettings
    code: list[Code]
    precision: str
    inference: InferenceSettings = no_effect()


def reads(settings: Settings) -> Reads:
    detector, download = settings.detector, Path("data/download", settings.dataset)
    assert detector
    adapter = ["privlens.vision.plugin_detector"] * isinstance(detector, PluginDetector)
    return Reads(
        located=download / "located.parquet",
        on_disk=download / "on_disk",
        # The threshold is applied to the stored boxes, by the features stage.
        detector=detector.model_copy(update={"confidence": STORED_CONFIDENCE}),
        code=[Code(name) for name in (DETECTORS[detector.kind].code, *adapter)],
        precision=settings.inference.precision,
        inference=settings.inference,
    )


def check(given: Reads) -> None:
    _weights_files(given.detector)


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_parts, write_table
    from privlens.vision.detection import DETECTIONS, all_boxes, detect_pending, examined
    from privlens.vision.shards import Shards

    given, key = job.reads, _key(job)
    photos, shards = read_table(given.located), Shards(job.folder, "boxes", key)
    detect_pending(photos, shards, given.detector, given.inference, job.threads)
    job.extra_outputs.extend(shards.paths)
    about = read_about(shards.paths[0]) | {"detector": given.detector.model_dump(), "key": key}
    write_parts(job.folder / "detections.parquet", DETECTIONS, all_boxes(shards, photos), **about)
    write_table(job.folder / "examined.parquet", examined(shards, photos))


def _key(job: Job[Reads]) -> str:
    """All that decides a photo's boxes, besides the photo. Stored shards are found by it."""
    detector = job.reads.detector
    files = _weights_files(detector)
    own_weights = list(filter(None, (job.sources.digest(file, replaceable=True) for file in files)))
    return value_digest(
        [
            detector.model_dump(exclude={"confidence", "weights"}),
            own_weights or getattr(detector, "weights", ""),
            job.reads.precision,
            *map(results_digest, job.reads.code),
        ]
    )


def _weights_files(detector: DetectorSettings) -> list[Path]:
    if isinstance(detector, PluginDetector):
        arguments = keywords(detector, plugins.load(detector.kind)).values()
        return [value for value in arguments if isinstance(value, Path)]
    path = Path(getattr(detector, "weights", "")).expanduser()
    return sorted(path.glob("*.safetensors")) if path.is_dir() else [path]
