"""What dvc.lock has recorded, and the lists in dvc.yaml by which DVC knows of it.

DVC sees only the stages that dvc.yaml spells out. So each stage's `foreach` has the selected
dataset, and every name that the stage has been recorded for. DVC merges a name that is there twice.
"""

import json
import re
import subprocess
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import write_text
from privlens.pipeline.tasks import RULES
from privlens.settings.loading import Settings
from privlens.settings.yaml_files import read_yaml

PIPELINE, LOCK = Path("dvc.yaml"), Path("dvc.lock")
STAGES = list(dict.fromkeys(RULES.values()))
FOREACH = re.compile(rf"(?m)^  ({'|'.join(STAGES)}):\r?\n    foreach: (\[.*\])")
SELECTED = "${dataset}"
CONFLICT = re.compile(rb"(?m)^<{7} ")


def locked_stages() -> dict[str, Any]:
    """By names such as `detect@demo`."""
    return read_yaml(LOCK).get("stages", {}) if LOCK.is_file() else {}


def locked_outputs(name: str) -> list[dict[str, Any]]:
    """Of all stages of one dataset or comparison."""
    stages = (stage for key, stage in locked_stages().items() if key.endswith(f"@{name}"))
    return [output for stage in stages for output in stage.get("outs", [])]


def has_lists() -> bool:
    """The dvc.yaml of privlens 0.1.0 knows only the selected dataset."""
    return PIPELINE.is_file() and b"privlens.pipeline.dvc_stage" in PIPELINE.read_bytes()


def listed_stages() -> set[str]:
    lists = FOREACH.findall(PIPELINE.read_text("utf-8"))
    return {f"{stage}@{name}" for stage, names in lists for name in json.loads(names)}


def list_recorded(settings: Settings, also: Iterable[str] = ()) -> None:
    """Renews the lists. `also` are stages that are about to be recorded. What params.yaml no longer
    names is left out, so that `dvc gc` may take it."""
    if not has_lists():
        return
    stages = set()
    for key in (*locked_stages(), *also):
        stage, _, name = key.partition("@")
        if name in (settings.comparisons if stage == "compare" else settings.datasets):
            stages.add(key)
    text = PIPELINE.read_text("utf-8")
    if (renewed := with_lists(text, stages)) != text:
        write_text(PIPELINE, renewed)


def with_lists(pipeline: str, stages: Collection[str] = ()) -> str:
    """The text of a dvc.yaml, with just these stages listed."""

    def renewed(found: re.Match[str]) -> str:
        names = sorted(key.partition("@")[2] for key in stages if key.startswith(f"{found[1]}@"))
        listed = names if found[1] == "compare" else [SELECTED, *names]
        return found[0].removesuffix(found[2]) + json.dumps(listed)

    return FOREACH.sub(renewed, pipeline)


def refuse_unmerged() -> None:
    for path in (PIPELINE, LOCK):
        if path.is_file() and CONFLICT.search(path.read_bytes()):
            raise PrivlensError(f"{path}: git has left conflicts in it. Run `privlens merge`")


def dvc(*arguments: str, folder: str = ".") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
