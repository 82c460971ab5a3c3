"""What a report on one dataset is made from. A comparison reads the same of each of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from privlens.settings.loading import Settings
from privlens.settings.models import ModelSettings
from privlens.settings.sections import ReportSettings
from privlens.stages.job import IfPresent

if TYPE_CHECKING:
    from privlens.report.analysis.results import Results

EXTRA_FEATURES = ("obscured", "judgements", "subgroups")
OF_SOME_ROWS = ("losses", "tried", "judged")


@dataclass(frozen=True)
class Reads:
    features: list[Path]
    # Per row and run: predictions, explained and attributions.
    runs: dict[str, list[list[Path]]]
    optional: list[IfPresent]
    name: str
    skipped: dict[str, str]
    models: dict[str, ModelSettings]
    report: ReportSettings
    shown_settings: dict[str, Any]
    headline: str | None
    removals: Path | str  # or why there are none, if they were asked for


def reads(settings: Settings) -> Reads:
    name, source = settings.dataset, settings.source
    files = ("features", "photos", "boxes", "flagged")
    of_run = (("train", "predictions"), ("explain", "explained"), ("explain", "attributions"))
    # The demo's pictures are nobody's private photos.
    share_photos = settings.report.share_photos or source.kind == "demo"
    return Reads(
        features=[Path("data/features", name, f"{file}.parquet") for file in files],
        runs={
            row: [
                [Path("data", stage, name, row, run, f"{file}.parquet") for stage, file in of_run]
                for run in settings.runs(row)
            ]
            for row in settings.rows
        },
        optional=[
            *(IfPresent(Path("data/features", name, f"{file}.parquet")) for file in EXTRA_FEATURES),
            *(
                IfPresent(Path("data/train", name, row, run, f"{file}.parquet"))
                for row in settings.rows
                for run in settings.runs(row)
                for file in OF_SOME_ROWS
            ),
            *(
                IfPresent(Path("data/explain", name, row, run, "box_scores.parquet"))
                for row in settings.rows
                for run in settings.runs(row)
            ),
        ],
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
        removals=_removals(settings),
    )


def _removals(settings: Settings) -> Path | str:
    if settings.explains_on_pixels:
        return Path("data/explain", settings.dataset, "_on_pixels/removals.parquet")
    if not settings.explain.on_pixels:
        return ""
    return "no fitted model is explained" if settings.detector else "the dataset has no detector"


def read_results(given: Reads) -> "Results":
    from privlens.report.analysis.results import Results

    return Results.read(
        given.name,
        given.models,
        given.report,
        given.features[0],
        given.runs,
        given.skipped,
        given.headline,
        given.removals,
    )
