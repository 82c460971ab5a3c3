"""Detections made elsewhere, written as the detection stage would write them."""

from dataclasses import dataclass

from privlens.core import plugins
from privlens.datasets.base import Context, Detection, Ready, code_of
from privlens.settings.datasets import DatasetSettings
from privlens.settings.study import Settings
from privlens.stages.job import Code, Job, Stage, chosen, no_effect


@dataclass(frozen=True)
class Reads:
    dataset: DatasetSettings
    code: list[Code]
    timeout_seconds: float = no_effect()


def reads(settings: Settings) -> Reads | None:
    if settings.detector:
        return None
    return Reads(
        dataset=settings.source.for_listing(with_detections=True),
        code=chosen(code_of(settings.source)),
        timeout_seconds=settings.download.timeout_seconds,
    )


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_table, write_table
    from privlens.download.losses import with_missing
    from privlens.images.photos import size_of

    given = job.reads
    photos = read_table(job.input("located"))
    context = Context(watch=job.sources.watch, timeout_seconds=given.timeout_seconds)
    ready: Ready = plugins.load(given.code[0].path).read_detections(given.dataset, photos, context)
    photos, note = with_missing(photos, ready.without_entry, given.dataset.missing)
    write_table(
        job.outputs["detections"],
        pd.DataFrame(ready.detections, columns=Detection._fields),
        categories=ready.categories,
        detector=None,
        note=" ".join(filter(None, [ready.note, note])),
    )
    unknown = ready.nominal_size or (0, 0)
    widths, heights = zip(*(size_of(path) or unknown for path in photos.path), strict=True)
    examined = photos.assign(photo_width=widths, photo_height=heights, precision="")
    write_table(job.outputs["examined"], examined)


STAGE = Stage(reads, run, needs_users_files=True)
