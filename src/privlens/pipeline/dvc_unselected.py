"""Keeps `dvc repro` from changing the record of a dataset that it does not run.

DVC records whatever lies in a stage's folders. After a clone they may be absent, and after
`git pull` they may hold an older record, which would then replace a colleague's newer one.
"""

import sys
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.pipeline.dvc_files import PIPELINE, dvc, locked_outputs
from privlens.settings.yaml_files import read_yaml

DVC_CONFIG = Path(".dvc/config")


def keep_as_recorded(name: str) -> None:
    """Its files become those of dvc.lock, unless they are work that was never recorded."""
    paths, in_git = [output["path"] for output in locked_outputs(name)], _in_git(name)
    cached = [path for path in paths if path not in in_git]
    if present := [path for path in cached if Path(path).exists()]:
        dvc("checkout", *present)  # it refuses to replace what its cache does not hold
    if (absent := _absent(cached)) and dvc("checkout", *absent).returncode:
        print(f"Fetching the recorded results of {name}, which DVC needs here", file=sys.stderr)
        remote = ["--remote", "demo"] if name == "demo" and has_demo_remote() else []
        dvc("pull", *remote, *absent)
    if absent := _absent(paths):
        raise PrivlensError(
            f"{absent[0]}: '{name}' is recorded in dvc.lock, but this is neither here nor in the "
            "DVC remote. Have it pushed, select it to compute it again, or delete its entry from "
            "params.yaml"
        )


def has_demo_remote() -> bool:
    """As privlens's own checkout has, inside the repository."""
    return DVC_CONFIG.is_file() and "url = ../demo-remote" in DVC_CONFIG.read_text("utf-8")


def _absent(paths: list[str]) -> list[str]:
    return [path for path in paths if not Path(path).exists()]


def _in_git(name: str) -> set[str]:
    """The outputs that dvc.yaml marks `cache: false`."""
    stages = (stage.get("do", {}) for stage in read_yaml(PIPELINE)["stages"].values())
    outputs = (
        out for do in stages for key in ("outs", "metrics", "plots") for out in do.get(key, ())
    )
    return {
        path.replace("${item}", name)
        for output in outputs
        for path, flags in (output.items() if isinstance(output, dict) else ())
        if flags.get("cache") is False
    }
