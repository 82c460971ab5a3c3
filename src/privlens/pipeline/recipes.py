"""A job's recipe: the settings and the code that decide its result."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from privlens.files import file_digest, value_digest
from privlens.registry import DATASETS, DETECTORS, EXPLAINERS, MODELS
from privlens.settings.loading import Settings
from privlens.settings.sections import DatasetSettings, Section

PACKAGE = Path(__file__).parents[1]
# Each rule's function, and the DVC stage (and rule file) to which it belongs.
RULES = {
    "list_photos": ("privlens.datasets.stage:list_photos", "dataset"),
    "download": ("privlens.download.stage:download", "detect"),
    "detect_objects": ("privlens.detection.stage:detect_objects", "detect"),
    "import_detections": ("privlens.datasets.ready_stage:import_detections", "detect"),
    "embed_photos": ("privlens.concepts.embedding_stage:embed_photos", "detect"),
    "score_concepts": ("privlens.concepts.scoring_stage:score_concepts", "detect"),
    "build_features": ("privlens.features_stage:build_features", "features"),
    "train_model": ("privlens.training:train_model", "train"),
    "explain_model": ("privlens.explain.stage:explain_model", "explain"),
    "write_report": ("privlens.report.stage:write_report", "report"),
}
# These carry settings and messages. They compute no result, so editing them reruns nothing.
INERT = ("settings", "registry", "pipeline", "errors", "progress")
# A dataset's settings that first matter after it is listed.
LATER = {*DatasetSettings.model_fields, "detector", "concepts", "detections"} - {"kind"}


def recipe(settings: Settings, rule: str, model: str = "", run: str = "") -> str:
    values, plugins = _ingredients(settings, rule, model, run)
    return value_digest([rule, model, run, values, code_digest([RULES[rule][0], *plugins])])


def _ingredients(settings: Settings, rule: str, model: str, run: str) -> tuple[Any, list[str]]:
    """The settings that a rule reads, and the code that it loads from the registry."""
    source, detector = settings.source, settings.detector
    loader = [DATASETS[source.kind].code]
    if rule == "list_photos":
        return [_dump(source, LATER), source.has_ready_detections], loader
    if rule == "download":
        # Workers and time-outs change how long it takes, not what arrives.
        return [settings.download.max_megabytes, settings.download.allow_incomplete], []
    if rule == "import_detections":
        return getattr(source, "detections", None), loader
    if rule == "detect_objects":
        plugins = [DETECTORS[detector.kind].code] if detector else []
        return [_dump(detector, {"confidence"}), settings.inference.precision], plugins
    if rule == "embed_photos":
        concepts = settings.concepts
        return [concepts.weights, concepts.revision, settings.inference.precision], []
    if rule == "score_concepts":
        return settings.concepts.vocabulary, []
    if rule == "build_features":
        concepts_from = settings.concepts.min_score if settings.uses_concepts else None
        splits = [source.folds, source.split_seed]
        return [
            splits,
            source.person,
            source.vocabulary_size,
            settings.confidence,
            concepts_from,
        ], []
    if rule == "train_model":
        return _dump(settings.models[model]), [MODELS[settings.models[model].kind].code]
    if rule == "explain_model":
        plugins = [EXPLAINERS[name].code for name in settings.explain.explainers]
        return [_dump(settings.explain), run == settings.runs(model)[0]], plugins
    return [_dump(settings.report), [[row, settings.runs(row)] for row in settings.rows]], []


def _dump(section: Section | None, exclude: set[str] | None = None) -> dict[str, Any] | None:
    return section.model_dump(exclude=exclude) if section else None


def code_digest(roots: Iterable[str]) -> str:
    """Hash these modules, all that they import from this package, and the files that they name."""
    seen: dict[str, str] = {}
    waiting = [path for root in roots if (path := _module_file(root.partition(":")[0]))]
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(PACKAGE).as_posix()) not in seen:
            seen[name], mentioned = _read(path)
            waiting += mentioned
    return value_digest(seen)


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    mentioned: list[Path | None] = []
    if path.suffix == ".py":
        beside = {p.name: p for p in path.parent.iterdir() if p.is_file() and p.suffix != ".py"}
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                mentioned.append(_module_file(node.module))
                mentioned += [_module_file(f"{node.module}.{name.name}") for name in node.names]
            elif isinstance(node, ast.Import):
                mentioned += [_module_file(name.name) for name in node.names]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                mentioned.append(beside.get(node.value))
    return file_digest(path), [other for other in mentioned if other]


@cache
def _module_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package != "privlens" or not parts or parts[0] in INERT:
        return None
    base = PACKAGE.joinpath(*parts)
    return next((p for p in (base.with_suffix(".py"), base / "__init__.py") if p.is_file()), None)
