"""A dataset that a user's function returns (docs/python.md)."""

from typing import Any

import pandas as pd

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, walk
from privlens.datasets.base import Context, Dataset, Ready, manifest_of
from privlens.datasets.detection_files import as_ready
from privlens.datasets.detection_table import read_detection_table
from privlens.datasets.manifest import read_manifest
from privlens.settings.datasets import PluginDataset
from privlens.settings.plugins import keywords, paths_in


def load(settings: PluginDataset, context: Context) -> Dataset:
    manifest, _ = _call(settings, context)
    needs_photos = not settings.has_ready_detections
    return read_manifest(
        manifest, 1, needs_photos, settings.votes, settings.subgroups, settings.kind
    )


def read_detections(settings: PluginDataset, photos: pd.DataFrame, context: Context) -> Ready:
    manifest = manifest_of(photos, settings)
    export = read_detection_table(_call(settings, context)[1], manifest, name=settings.kind)
    return as_ready(settings.kind, export, manifest)


def _call(settings: PluginDataset, context: Context) -> tuple[pd.DataFrame, Any]:
    function = plugins.load(settings.kind)
    arguments = keywords(settings, function)
    for path in paths_in(arguments):
        for file in walk(path) if context.watch(path).is_dir() else ():
            if file.suffix.lower() not in PHOTO_SUFFIXES:  # the next stage watches those
                context.watch(file)
    with plugins.blamed_on(settings.kind):
        result = function(**arguments)
    tables = result if isinstance(result, tuple) else (result,)
    if len(tables) != 1 + settings.has_ready_detections or not all(
        isinstance(table, pd.DataFrame) for table in tables
    ):
        raise PrivlensError(
            f"{settings.kind}: must return a DataFrame of photos or, with `detector: null`, "
            "that and a DataFrame of detections"
        )
    return tables[0], tables[-1]
