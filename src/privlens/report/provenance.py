"""What a reader needs to get the same results again."""

import json
import platform
import shutil
import subprocess
from importlib.metadata import version

from privlens import __version__
from privlens.report.results import Results

LIBRARIES = (
    "torch",
    "captum",
    "scikit-learn",
    "transformers",
    "ultralytics-opencv-headless",
    "snakemake",
    "dvc",
)
# A run rewrites these itself, so their changes say nothing about what produced the results.
TRACKED_OUTPUTS = ("reports", "dvc.lock", "demo-remote")


def provenance(results: Results) -> dict[str, str]:
    about, precisions = results.data.about, sorted(set(results.data.photos.precision) - {""})
    facts = {
        "Commit": describe_commit(),
        "Versions": ", ".join(
            [f"privlens {__version__}", f"Python {platform.python_version()}"]
            + [f"{name} {version(name)}" for name in LIBRARIES]
        ),
        "Detections": "made elsewhere",
    }
    if about["detector"]:
        facts["Detections"] = f"{about['detector']['weights']} in {' and '.join(precisions)}"
        facts["SHA-256 of the detector's weights"] = about["weights_sha256"]
    return facts


def settings_used(results: Results) -> str:
    settings = results.settings
    used = {
        "dataset": {settings.dataset: settings.source.model_dump()},
        "seeds": [seed for seed in settings.seeds if seed not in settings.source.skip_seeds],
        "detector": results.data.about["detector"],
        "concepts": settings.concepts.model_dump() if settings.uses_concepts else None,
        **{f"models.{name}": settings.models[name].model_dump() for name in settings.rows},
        "explain": settings.explain.model_dump(),
    }
    return "\n".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in used.items()
    )


def describe_commit() -> str:
    if not shutil.which("git"):
        return "unknown"
    commit = _git("describe", "--always", "--abbrev=12")
    if not commit:
        return "none"
    excluded = [f":(exclude){path}" for path in TRACKED_OUTPUTS]
    edited = _git("status", "--porcelain", "--untracked-files=no", "--", ":/", *excluded)
    return f"{commit} with uncommitted changes" if edited else commit


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()
