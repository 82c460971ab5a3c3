"""What a report on one dataset is made from. A comparison reads the same of each of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from privlens.settings.models import ModelSettings
from privlens.settings.sections import ReportSettings
from privlens.settings.study import Settings

if TYPE_CHECKING:
    from privlens.report.analysis.results import Results


@dataclass(frozen=True)
class Reads:
    runs: dict[str, list[str]]
    name: str
    skipped: dict[str, str]
    models: dict[str, ModelSettings]
    report: ReportSettings
    shown_settings: dict[str, Any]
    headline: str | None
    has_removals: bool
    why_no_removals: str  # if they were asked for


def reads(settings: Settings) -> Reads:
    name, source = settings.dataset, settings.source
    # The demo's pictures are nobody's private photos.
    share_photos = settings.report.share_photos or source.kind == "demo"
    return Reads(
        runs={row: settings.runs(row) for row in settings.rows},
        name=name,
        skipped=settings.skipped,
        models={row: settings.models[row] for row in settings.rows},
        report=settings.report.model_copy(update={"share_photos": share_photos}),
        shown_settings={
            f"datasets.{name}": source.model_dump(),
            "seeds": [seed for seed in settings.seeds if seed not in source.skip_seeds],
            "explain": settings.explain.model_dump(),
        },
        headline=settings.headline,
        has_removals=settings.explains_on_pixels,
        why_no_removals=_why_no_removals(settings),
    )


def _why_no_removals(settings: Settings) -> str:
    if settings.explains_on_pixels or not settings.explain.on_pixels:
        return ""
    if settings.source.is_frozen or settings.source.alter:
        return "the dataset is frozen or altered"
    return "no fitted model is explained" if settings.detector else "the dataset has no detector"


def read_results(given: Reads, inputs: Mapping[str, list[Path]]) -> "Results":
    """`inputs` are those of the rule, and may be of several datasets."""
    from privlens.core.storage import read_about, read_table
    from privlens.features.feature_set import FeatureSet
    from privlens.report.analysis.results import Results
    from privlens.scanning.obscuring import to_obscure

    # All lie in data/<stage>/<dataset>/, and those of runs are in the order of `runs`.
    own = {name: [p for p in paths if p.parts[2] == given.name] for name, paths in inputs.items()}
    of_runs = zip(own["predictions"], own["explained"], own["attributions"], strict=True)
    run_files = {row: list(islice(of_runs, len(runs))) for row, runs in given.runs.items()}
    data = FeatureSet.read(own["features"][0])
    (regions,) = own["regions"]
    knows_people = read_about(regions)["knows_people"]
    return Results.read(
        given.name,
        given.models,
        given.report,
        data,
        to_obscure(
            data.photos.id, read_table(regions), data.features, data.vocabulary, knows_people
        ),
        run_files,
        given.skipped,
        given.headline,
        own["removals"][0] if given.has_removals else given.why_no_removals,
    )
