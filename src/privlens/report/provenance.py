"""What a reader needs to get the same results again."""

import json
import platform
from importlib.metadata import version
from typing import Any

from privlens.core.git import ask_git
from privlens.core.version import __version__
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


def settings_used(results: Results, others: dict[str, Any]) -> str:
    about = results.data.about
    used = {
        **others,
        "detector": about["detector"],
        "concepts": about["concepts"] and about["concepts"]["settings"],
        **{f"models.{name}": model.model_dump() for name, model in results.models.items()},
    }
    return "\n".join(
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in used.items()
    )


def describe_commit() -> str:
    commit = ask_git("describe", "--always", "--abbrev=12")
    if not commit:
        return "none"
    excluded = [f":(exclude){path}" for path in TRACKED_OUTPUTS]
    edited = ask_git("status", "--porcelain", "--untracked-files=no", "--", ":/", *excluded)
    return f"{commit} with uncommitted changes" if edited else commit
