"""The first stage: any dataset as one table of ids, labels and places."""

import logging
from dataclasses import dataclass
from pathlib import Path

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.datasets.base import MAX_PHOTOS, Context, Dataset, Flagged, code_of, manifest_of
from privlens.settings.datasets import DatasetSettings
from privlens.settings.study import Settings
from privlens.settings.users_files import among_results, is_among_results
from privlens.stages.job import Code, Job, Stage, chosen, no_effect

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reads:
    name: str
    dataset: DatasetSettings
    code: list[Code]
    timeout_seconds: float = no_effect()


def reads(settings: Settings) -> Reads:
    source = settings.source
    code = chosen(code_of(source))
    return Reads(settings.dataset, source.for_listing(), code, settings.download.timeout_seconds)


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import write_table
    from privlens.datasets.own_features import read_own_features
    from privlens.datasets.tables import optional_tables
    from privlens.download.losses import without_photos_lacking_features
    from privlens.download.store import without_secret

    given = job.reads
    context = Context(given.name, job.sources.watch, given.timeout_seconds)
    dataset: Dataset = plugins.load(given.code[0].path).load(given.dataset, context)
    if len(dataset.photos) > MAX_PHOTOS:
        raise PrivlensError(f"{given.name}: more than the limit of {MAX_PHOTOS:,} photos")
    if unknown := [name for name in given.dataset.subgroups if name not in dataset.subgroups]:
        raise PrivlensError(f"{given.name}: it has no column '{unknown[0]}' for subgroups")
    for inside in filter(is_among_results, {photo.path for photo in dataset.photos} - {""}):
        raise PrivlensError(f"{given.name}: {among_results(inside)}")
    # Sorted, so that no result depends on the order of a manifest's rows.
    photos = pd.DataFrame(sorted(dataset.photos))
    photos["url"] = photos.url.map(without_secret)
    tables, notes = optional_tables(dataset), [dataset.note]
    if given.dataset.features:
        path = job.sources.watch(Path(given.dataset.features).expanduser())
        label = getattr(given.dataset, "label_column", None)
        own, note = read_own_features(
            path,
            manifest_of(photos, given.dataset),
            photos.set_index("id").label,
            label,
            given.dataset.feature_columns,
        )
        tables["own"] = tables["own"].merge(own, on="id") if "own" in tables else own
        notes.append(note)
    if "own" in tables:
        photos = without_photos_lacking_features(photos, tables["own"].id, given.dataset.missing)
    for name, table in tables.items():
        write_table(job.extra(f"{name}.parquet"), table, votes=given.dataset.votes)
    about = {"note": " ".join(filter(None, notes)), "is_privacyalert": dataset.is_privacyalert}
    write_table(job.outputs["labels"], photos, **about)
    flagged = pd.DataFrame(dataset.flagged, columns=Flagged._fields)
    write_table(job.outputs["flagged"], flagged)
    log.info("%d photos, %d of them private", len(photos), (photos.label == 1).sum())


STAGE = Stage(reads, run, needs_users_files=True)
