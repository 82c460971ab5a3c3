"""What a reader needs to get the same results again."""

import json
from collections import defaultdict
from typing import Any

from privlens.core.version import loaded_versions
from privlens.report.analysis.results import Results
from privlens.report.findings import precisions


def provenance(results: Results) -> dict[str, str]:
    """Versions are those that each job recorded, not those that are installed now."""
    about, used = results.data.about, precisions(results)
    facts = {"Detections": "made elsewhere"}
    if detector := about["detector"]:
        name = detector.get("weights", detector["kind"])
        revision = f" at {detector['revision']}" if "revision" in detector else ""
        facts["Detections"] = f"{name}{revision} in {' and '.join(used['detections'])}"
        facts["SHA-256 of the detector's weights"] = about["weights_sha256"]
        facts["Detected with"] = _versions(about["detector_versions"])
    if concepts := about["concepts"]:
        precision = " and ".join(used["embeddings"]) or "a precision that was not recorded"
        facts["Embeddings"] = f"{concepts['settings']['weights']} in {precision}"
        facts["Embedded with"] = _versions(concepts.get("versions", []))
    facts["Trained with"] = _versions([run.training["versions"] for run in results.all_runs()])
    facts["Explained with"] = _versions([run.about["versions"] for run in results.all_runs()])
    return facts | {"Reported with": _versions([loaded_versions()])}


def _versions(of_jobs: list[dict[str, str]]) -> str:
    by_name = defaultdict(set)
    for versions in of_jobs:
        for name, version in versions.items():
            by_name[name].add(version)
    words = (f"{name} {' and '.join(sorted(each))}" for name, each in by_name.items())
    return ", ".join(words) or "versions that were not recorded"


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
