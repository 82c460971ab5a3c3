"""Detects the objects in each photo, once per photo and detector."""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest, walk
from privlens.core.fingerprints import results_digest
from privlens.core.regions import STORED_CONFIDENCE
from privlens.settings.datasets import Alteration
from privlens.settings.kinds import DETECTORS
from privlens.settings.plugins import keywords, paths_in
from privlens.settings.sections import stated_or_known
from privlens.settings.study import Settings
from privlens.settings.vision import (
    DetectorSettings,
    InferenceSettings,
    OpenVocabularySettings,
    PluginDetector,
)
from privlens.stages.job import Code, Job, Sources, Stage, if_set, no_effect

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "version 1"
SHARDS = "boxes"
# Any other setting of a detector is part of the key only where it differs from its default.
ALWAYS_IN_THE_KEY = ("kind", "max_boxes", "size", "iou", "revision")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    detector: DetectorSettings
    code: list[Code]
    precision: str
    inference: InferenceSettings = no_effect()
    alter: Alteration | None = if_set()


def reads(settings: Settings) -> Reads | None:
    if (detector := settings.detector) is None:
        return None
    if isinstance(detector, OpenVocabularySettings):
        detector = detector.with_words_listed()
    code = [Code(detector.kind, DETECTORS[detector.kind].code)]
    if isinstance(detector, PluginDetector):
        code.append(Code("plug-in", "privlens.vision.detectors.plugin"))
    return Reads(
        # The threshold is applied to the stored boxes, by the features stage.
        detector=detector.model_copy(update={"confidence": STORED_CONFIDENCE}),
        code=code,
        precision=settings.inference.precision,
        inference=settings.inference.for_a_study(),
        alter=settings.source.alter,
    )


def check(given: Reads) -> None:
    _weights_files(given.detector)


def run(job: Job[Reads]) -> None:
    from privlens.core.storage import read_about, read_table, write_parts, write_table
    from privlens.vision.detectors.detection import detect, examined
    from privlens.vision.region_tables import TABLE, all_regions
    from privlens.vision.shards import Shards

    given, key = job.reads, shard_key(job.reads, job.sources)
    photos, shards = read_table(job.input("located")), Shards(job.folder, SHARDS, key)
    pending = shards.pending(photos, job.outdated_shards)
    log.info("detecting %d of %d photos", len(pending), len(photos))
    if pending:
        detect(pending, shards, given.detector, given.alter, given.inference, job.threads)
    if not shards.paths:
        raise PrivlensError("every photo has vanished, and this detector has seen none of them")
    job.extra_outputs.extend(shards.paths)
    detector = given.detector.model_dump()
    if revisions := shards.noted("revision"):
        detector["revision"] = revisions[0]
    about = read_about(shards.paths[0])
    about |= {"detector": detector, "key": key, "versions": shards.noted("versions")}
    if given.alter:  # the later stages that look at photos take it from here
        about["alter"] = given.alter.stated()
    write_parts(job.outputs["detections"], TABLE, all_regions(shards, photos), **about)
    write_table(job.outputs["examined"], examined(shards, photos))


def shard_key(given: Reads, sources: Sources) -> str:
    """All that decides a photo's boxes, besides the photo. Stored shards are found by it."""
    detector = given.detector
    digests = (sources.digest(file, replaceable=True) for file in _weights_files(detector))
    settings = stated_or_known(detector, ALWAYS_IN_THE_KEY)
    parts: list[object] = [
        {name: value for name, value in settings.items() if name not in ("confidence", "weights")},
        list(filter(None, digests)) or str(getattr(detector, "weights", "")),
        given.precision,
        *(results_digest(code.path) for code in given.code),
    ]
    parts += [given.alter.stated()] if given.alter else []
    return value_digest(parts if RESULTS == "version 1" else [*parts, RESULTS])


def _weights_files(detector: DetectorSettings) -> list[Path]:
    if isinstance(detector, PluginDetector):
        paths = list(paths_in(keywords(detector, plugins.load(detector.kind))))
        return [file for path in paths for file in (walk(path) if path.is_dir() else [path])]
    path = Path(getattr(detector, "weights", "")).expanduser()
    return sorted(path.glob("*.safetensors")) if path.is_dir() else [path]


STAGE = Stage(reads, run, check)
