"""Finds or fetches each listed photo, and records the reason for each that cannot be had."""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.core import plugins
from privlens.core.files import source_digest, write_text
from privlens.core.git import would_commit
from privlens.datasets.base import Context, code_of
from privlens.settings.datasets import DatasetSettings
from privlens.settings.loading import Settings
from privlens.settings.sections import DownloadSettings
from privlens.stages.job import Code, Job, no_effect

FOLDER = "data/download/{dataset}"
# The second is not versioned: a clone fetches photos only when a job needs their pixels.
OUTPUTS = ("located.parquet", "on_disk")
LOG = "download"
KEEPS_PREVIOUS = True
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    labels: Path
    name: str
    dataset: DatasetSettings
    module: Code
    max_megabytes: float
    allow_incomplete: bool
    pace: DownloadSettings = no_effect()


def reads(settings: Settings) -> Reads:
    return Reads(
        labels=Path("data/dataset", settings.dataset, "labels.parquet"),
        name=settings.dataset,
        dataset=settings.source.for_listing(),
        module=Code(code_of(settings.source)[0]),
        max_megabytes=settings.download.max_megabytes,
        allow_incomplete=settings.download.allow_incomplete,
        pace=settings.download,
    )


def run(job: Job[Reads]) -> None:
    from privlens.core.progress import progress
    from privlens.core.storage import read_table, write_table
    from privlens.download.gathering import gather, spare
    from privlens.download.losses import log_losses, require_enough

    given, last = job.reads, job.previous / "located.parquet"
    photos = read_table(given.labels).assign(detail="", sha256="")
    listed_paths = set(photos.path) - {""}
    if last.exists() and given.dataset.kind != "demo":  # its pictures cost nothing to compose
        photos = spare(photos, read_table(last), job.finished_photos, job.sources.earlier)
    wanted = (photos.sha256 == "") & (photos.lost == "")
    make_photos = getattr(plugins.load(given.module), "make_photos", None)
    is_ours = bool(make_photos) and not getattr(given.dataset, "root", None)
    if make_photos and wanted.any():
        make_photos(given.dataset, Context(given.name, timeout_seconds=given.pace.timeout_seconds))
    paths = [Path(path) for path in photos.path[wanted]]
    if not is_ours and (exposed := would_commit(paths)):
        log.warning("git would commit photos such as %s. List them in .gitignore", exposed)
    photos.loc[wanted, "sha256"] = [
        "" if path.is_dir() else source_digest(path) or "" for path in progress("checking", paths)
    ]
    if not given.dataset.has_ready_detections:  # otherwise photos only illustrate the report
        photos = gather(photos, given.pace)
        log_losses(photos)
        require_enough(given.name, photos, given.allow_incomplete)
    digests = dict(zip(photos.path, photos.sha256, strict=True))
    for path in sorted(p for p in {*listed_paths, *digests} if not Path(p).is_dir()):
        is_users = path in listed_paths and not is_ours
        (job.sources.needed if is_users else job.sources.replaceable)[path] = (
            digests.get(path) or None
        )
    write_table(job.folder / "located.parquet", photos.drop(columns="url"))
    write_text(job.folder / "on_disk", "")
