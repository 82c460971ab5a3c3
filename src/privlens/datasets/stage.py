"""The first stage: any dataset as one table of ids, labels and places."""

import logging

import pandas as pd

from privlens.datasets.base import Dataset, Flagged
from privlens.errors import PrivlensError
from privlens.pipeline.job import Job
from privlens.registry import DATASETS
from privlens.storage import write_table

MAX_PHOTOS = 1_000_000
log = logging.getLogger(__name__)


def list_photos(job: Job) -> None:
    source = job.settings.source
    dataset: Dataset = DATASETS[source.kind].load().load(job, source)
    if len(dataset.photos) > MAX_PHOTOS:
        raise PrivlensError(f"{job.settings.dataset}: more than the limit of {MAX_PHOTOS:,} photos")
    # Sorted, so that no result depends on the order of a manifest's rows.
    photos = pd.DataFrame(sorted(dataset.photos))
    write_table(
        job.folder / "labels.parquet",
        photos,
        note=dataset.note,
        is_privacyalert=dataset.is_privacyalert,
    )
    write_table(
        job.folder / "flagged.parquet", pd.DataFrame(dataset.flagged, columns=Flagged._fields)
    )
    log.info("%d photos, %d of them private", len(photos), photos.label.sum())
