"""docs/tutorial.md, block by block, with privlens installed from a wheel."""

import re
import shlex
import subprocess
import sys

import pytest
from workspace import ROOT, Workspace

# Groups start by their number of tests. Alone, this long one would end the run on one core.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


def as_script(tutorial):
    """A block whose first line names a file is written to it. The others are run."""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE):
        if named := re.match(r"# (\S+\.\w+)\n", text):
            yield f"printf %s {shlex.quote(text)} > {named[1]}"
        else:
            yield text if language == "sh" else f"python -c {shlex.quote(text)}"


def test_the_tutorial_runs_from_an_installed_wheel(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target"]
    subprocess.run([*install, tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    script = "\n".join(as_script((ROOT / "docs/tutorial.md").read_text()))
    # The logs tell which jobs each of the later steps ran.
    script = script.replace("dvc exp run", "rm -r logs\ndvc exp run")
    script = script.replace("dvc exp show", "find logs -name '*.log' > ../experiment\ndvc exp show")
    (tmp_path / "tutorial.sh").write_text(script)
    shell = Workspace(tmp_path)
    shell.environment["PYTHONPATH"] = str(tmp_path / "site")
    printed = shell.run("bash -e tutorial.sh")

    study = Workspace(tmp_path / "study")
    assert list(study.metrics("album")) == ["strategy_2", "mlp", "mine"]
    assert study.metrics("album")["strategy_2"]["balanced_accuracy"] > 70
    assert (study / "why.png").stat().st_size and "[wider]" in printed
    assert "width" not in (study / "params.yaml").read_text()  # the experiment was undone
    jobs = {
        line.removeprefix("logs/album/") for line in (tmp_path / "experiment").read_text().split()
    }
    assert jobs == {"train/mlp.seed-1.log", "explain/mlp.seed-1.log", "report.log"}
    in_git = study.run("git log --all --name-only --format=").split()
    assert "params.yaml" in in_git
    assert not [name for name in in_git if name.endswith((".jpg", ".png", ".html"))]
    assert not (study / "workflow/rules").exists()
