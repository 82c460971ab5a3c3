"""Finds or fetches each listed photo, and records the reason for each that cannot be had."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from privlens.core import plugins
from privlens.core.files import source_digest, write_text
from privlens.datasets.base import Context, code_of
from privlens.settings.datasets import DatasetSettings
from privlens.settings.sections import DownloadSettings
from privlens.settings.study import Settings
from privlens.stages.job import Code, Job, Stage, chosen, no_effect

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Reads:
    name: str
    dataset: DatasetSettings
    module: Code
    max_megabytes: float
    allow_incomplete: bool
    pace: DownloadSettings = no_effect()
    whole_dataset: DatasetSettings = no_effect()


def reads(settings: Settings) -> Reads:
    return Reads(
        name=settings.dataset,
        dataset=settings.source.for_listing(),
        module=chosen(code_of(settings.source))[0],
        max_megabytes=settings.download.max_megabytes,
        allow_incomplete=settings.download.allow_incomplete,
        pace=settings.download,
        whole_dataset=settings.source,
    )


def run(job: Job[Reads]) -> None:
    from privlens.core.progress import progress
    from privlens.core.storage import read_table, write_table
    from privlens.download.appearances import APPEARANCES, appearances
    from privlens.download.gathering import refuse_garbled_paths, seen_before, with_settled_losses
    from privlens.download.kept import keep_photos, kept_photos

    given, module = job.reads, plugins.load(job.reads.module.path)
    context = Context(given.name, timeout_seconds=given.pace.timeout_seconds)
    photos = read_table(job.input("labels")).assign(detail="", sha256="")
    listed_paths = set(photos.path) - {""}
    is_demo = given.dataset.kind == "demo"  # its pictures cost nothing to compose
    last = job.last("located")
    before = read_table(last) if last and not is_demo else photos[:0]
    kept = kept_photos()
    known = {
        path: sha256
        for path, sha256 in zip(before.path, before.sha256, strict=True)
        if sha256 and path in job.sources.earlier
    }
    # Another dataset's word is taken only for photos whose results it can share.
    others = {} if is_demo else dict(zip(kept.path, kept.sha256, strict=True))
    others |= job.photos_of_others
    shared = {path: sha256 for path, sha256 in others.items() if sha256 in job.finished_photos}
    seen = seen_before(photos, shared | known)
    # No stage needs these photos again, and Flickr's vanish, so they are not asked for.
    if not job.is_forced or given.dataset.has_ready_detections:
        finished = seen[seen.sha256.isin(job.finished_photos)]
        photos.loc[finished.index, ["path", "sha256"]] = finished
    if job.has_same_inputs and not job.is_forced:
        photos = with_settled_losses(photos, before)

    wanted = (photos.sha256 == "") & (photos.lost == "")
    if hasattr(module, "fetch") and wanted.any():
        module.fetch(given.whole_dataset, context)
    paths = [Path(path) for path in photos.path[wanted]]
    refuse_garbled_paths([path for path in paths if not path.exists()])
    photos.loc[wanted, "sha256"] = [
        "" if path.is_dir() else source_digest(path) or "" for path in progress("checking", paths)
    ]
    if not given.dataset.has_ready_detections:  # otherwise photos only illustrate the report
        photos = _download(job, photos, seen, context)

    is_ours = given.dataset.brings_its_photos
    digests = dict(zip(photos.path, photos.sha256, strict=True))
    for path in sorted(p for p in {*listed_paths, *digests} if not Path(p).is_dir()):
        is_users = path in listed_paths and not is_ours
        sources = job.sources.needed if is_users else job.sources.replaceable
        sources[path] = digests.get(path) or None
    hashed = [
        path for path in job.folder.parent.glob(f"*/{APPEARANCES}") if path not in job.damaged
    ]
    found = appearances(photos, [kept, *map(read_table, sorted(hashed))])
    keep_photos(photos[photos.path.isin(job.sources.replaceable)], found)
    write_table(job.extra(APPEARANCES), found)
    write_table(job.outputs["located"], photos.drop(columns="url"))
    write_text(job.outputs["on_disk"], "")


def _download(
    job: Job[Reads], photos: "pd.DataFrame", seen: "pd.DataFrame", context: Context
) -> "pd.DataFrame":
    from privlens.download.gathering import gather, keep_vanished
    from privlens.download.losses import MAY_PASS, log_losses, require_enough
    from privlens.download.store import WITHOUT_SECRET

    given = job.reads
    is_signed = photos.url.str.startswith(WITHOUT_SECRET) & (photos.sha256 == "")
    if is_signed.any():  # only the user's own list has their secrets
        listed = plugins.load(given.module.path).load(given.dataset, context).photos
        urls = {photo.id: photo.url for photo in listed}
        photos.loc[is_signed, "url"] = photos.id[is_signed].map(urls).fillna("")
    photos = gather(photos, given.pace, ask_again=job.is_forced)
    # A stage that needs a photo's pixels waits for it, unless it is gone for good.
    is_final = ~photos.lost[seen.index].isin(MAY_PASS) | seen.sha256.isin(job.finished_photos)
    require_enough(given.name, keep_vanished(photos, seen[is_final]), given.allow_incomplete)
    photos = keep_vanished(photos, seen)
    log_losses(photos)
    return photos


STAGE = Stage(reads, run)
