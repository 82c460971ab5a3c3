"""Detections made elsewhere, written as the detection stage would write them."""

import pandas as pd

from privlens.datasets.base import Detection, Ready
from privlens.pipeline.job import Job
from privlens.registry import DATASETS
from privlens.storage import read_table, write_table


def import_detections(job: Job) -> None:
    source = job.settings.source
    photos = read_table(job.input("located.parquet"))
    ready: Ready = DATASETS[source.kind].load().read_detections(job, source, photos)
    write_table(
        job.folder / "detections.parquet",
        pd.DataFrame(ready.detections, columns=Detection._fields),
        categories=ready.categories,
        detector=None,
        note=ready.note,
    )
    examined = photos.assign(photo_width=0, photo_height=0, precision="")
    write_table(job.folder / "examined.parquet", examined)
