"""Finds or fetches each listed photo, and records the reason for each that cannot be had."""

import logging
from contextlib import closing
from pathlib import Path

import pandas as pd

from privlens.download.downloader import Downloader
from privlens.download.fetch import Status
from privlens.download.store import Store
from privlens.errors import PrivlensError
from privlens.files import write_text
from privlens.pipeline.job import Job
from privlens.progress import progress
from privlens.registry import DATASETS
from privlens.storage import read_table, write_table

MAX_FAILED_SHARE = 0.1
MAX_LOST_SHARE = 0.5
log = logging.getLogger(__name__)


def download(job: Job) -> None:
    source = job.settings.source
    if make_photos := getattr(DATASETS[source.kind].load(), "make_photos", None):
        make_photos(job, source)
    photos = read_table(job.input("labels.parquet")).assign(detail="")
    if source.has_ready_detections:
        photos["sha256"] = _digests(job, photos.path)  # photos then only illustrate the report
    else:
        photos = _gather(job, photos)
        _record_losses(job, photos)
        _require_enough(job, photos)
    write_table(job.folder / "located.parquet", photos.drop(columns="url"))
    write_text(job.folder / "on_disk", "")


def _digests(job: Job, paths: pd.Series) -> list[str]:
    """Empty where there is no readable file."""

    def digest(path: Path) -> str:
        return "" if path.is_dir() else job.sources[str(job.watch(path))] or ""

    return [digest(Path(path)) for path in progress("checking", paths)]


def _gather(job: Job, photos: pd.DataFrame) -> pd.DataFrame:
    photos["sha256"] = _digests(job, photos.path)
    absent = (photos.sha256 == "") & (photos.lost == "")
    nowhere = absent & (photos.url == "")
    photos.loc[nowhere, "lost"] = "missing"
    photos.loc[nowhere, "detail"] = "no readable file at '" + photos.path[nowhere] + "', and no URL"
    urls = photos.url[absent & ~nowhere]
    if urls.empty:
        return photos
    with closing(Store()) as store:
        by_url = Downloader(store, job.settings.download).run(urls)
        for url, outcome in by_url.items():
            if outcome.sha256:
                job.sources[str(store.path(url))] = outcome.sha256
        photos.loc[urls.index, ["path", "sha256", "lost", "detail"]] = [
            (str(store.path(url)), sha256, "", "") if sha256 else ("", "", str(status), detail)
            for url in urls
            for status, detail, sha256 in [by_url[url]]
        ]
    return photos


def _record_losses(job: Job, photos: pd.DataFrame) -> None:
    lost = photos[photos.lost != ""]
    for photo in lost.itertuples():
        log.info("%s: %s %s", photo.id, photo.lost, photo.detail)
    if len(lost):
        log.warning("%d of %d photos are left out: %s", len(lost), len(photos), _reasons(lost))


def _require_enough(job: Job, photos: pd.DataFrame) -> None:
    lost = photos[photos.lost != ""]
    if len(lost) == len(photos):
        problem = "no photo could be had"
    elif job.settings.download.allow_incomplete:
        return
    elif (photos.lost == Status.THROTTLED).any():
        problem = "the server keeps refusing requests"
    elif (photos.lost == Status.FAILED).mean() > MAX_FAILED_SHARE:
        problem = f"more than {MAX_FAILED_SHARE:.0%} of the downloads failed"
    elif len(lost) > MAX_LOST_SHARE * len(photos):
        problem = f"more than {MAX_LOST_SHARE:.0%} of the photos are lost"
    else:
        return
    example = lost.sort_values("lost", key=lambda why: why != Status.THROTTLED).iloc[0]
    raise PrivlensError(
        f"{job.settings.dataset}: stopped, as {problem}: {_reasons(lost)} "
        f"(for example {example.id}: {example.detail}).\n"
        "Check the paths and the connection. If a server is throttling, wait an hour and lower "
        "download.workers. The same command then resumes where this one stopped. To go on "
        "without these photos, set download.allow_incomplete: true"
    )


def _reasons(lost: pd.DataFrame) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in lost.lost.value_counts().items())
