"""`privlens upgrade`, on the workspaces that the releases wrote."""

import shutil
from itertools import islice
from unittest.mock import patch

import pytest
from archives import upgraded, without_photos_or_networks
from workspace import squares

from privlens.pipeline import upgrade
from privlens.pipeline.workspace import SNAKEFILE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("upgrade")]
RULE = """

rule {name}:
    input:
        "reports/mine/table1.csv",
    output:
        "{name}.txt",
    shell:
        "wc -l < {{input}} > {{output}}"
"""


@pytest.fixture
def unpacked(tmp_path, monkeypatch):
    def of_version(version):
        workspace = without_photos_or_networks(version, tmp_path, monkeypatch)
        with workspace.params() as params:
            params["models"] = {"strategy_2": {}, "strategy_3": {}}
        return workspace

    return of_version


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new) if old else text + new)


def test_the_first_releases_workspace_keeps_the_users_rules(unpacked):
    workspace = unpacked(1)
    edit(snakefile := workspace / "workflow/Snakefile", "", RULE.format(name="rows"))
    edit(
        snakefile,
        "        rules.report.input,\n",
        '        rules.report.input,\n        "lines.txt",\n',
    )
    edit(workspace / "workflow/rules/report.smk", "", RULE.format(name="lines"))
    edit(workspace / "workflow/rules/detect.smk", "threads: 16", "threads: 4")
    edit(workspace / "workflow/profiles/slurm/config.yaml", "jobs: 32", "jobs: 7")
    workspace.commit()
    edited = snakefile.read_bytes()

    printed = workspace.run("privlens upgrade")
    assert "Removed workflow/rules/detect.smk" in printed and "files that may be private" in printed
    assert (workspace / "upgrade-backups/1/workflow/Snakefile.old").read_bytes() == edited
    assert "jobs: 7" in (workspace / "workflow/profiles/slurm/config.yaml").read_text()
    assert (
        "threads: 4" in (workspace / "upgrade-backups/1/workflow/rules/detect.smk.old").read_text()
    )
    assert "Renewed" not in workspace.run("privlens upgrade")
    workspace.run("snakemake --cores 2 all rows")
    assert {(workspace / name).read_text() for name in ("rows.txt", "lines.txt")} == {"3\n"}
    workspace.run("dvc repro")
    assert "up to date" in workspace.run("dvc status report@mine")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_releases_workspace_names_the_command_and_then_runs_only_what_it_had(
    unpacked, version
):
    workspace = unpacked(version)
    had_run = {path.name for path in workspace.folder.glob("data/features/*")}
    errors = workspace.run("snakemake", fails=True).splitlines()[1:]  # after Snakemake's own line
    assert errors == ["Error: this workspace is from an earlier privlens. Run `privlens upgrade`"]
    assert "never run are commented out" in workspace.run("privlens upgrade")
    for name in had_run:
        workspace.make("report", name)
    assert workspace.work("dvc repro") <= {"compare"}
    assert {path.parent.name for path in workspace.folder.glob("reports/*/table1.csv")} == had_run
    assert not (workspace / "data/photos").exists()


def test_the_second_releases_keeps_the_users_rule_and_stage_and_no_longer_lets_git_take_all(
    unpacked,
):
    workspace = unpacked(2)
    edit(snakefile := workspace / "workflow/Snakefile", "", RULE.format(name="rows"))
    edited = snakefile.read_bytes()
    edit(workspace / "dvc.yaml", "", "  own:\n    cmd: echo mine\n")
    (workspace / "album").mkdir()
    (workspace / "album/a.png").write_bytes(squares(0)[0])
    (workspace / "album/a.png.json").write_text('{"title": "made up"}')
    upgraded(workspace)
    assert snakefile.read_bytes() == edited
    assert {"own", "report@mine"} < set(workspace.run("dvc stage list --name-only").split())
    workspace.commit()
    names = set(workspace.run("git ls-files").split())
    assert {"manifest.csv", "own_code.py"} < names and "album/a.png.json" not in names


def test_an_upgrade_that_is_cut_short_at_any_step_is_finished_by_the_next(unpacked, tmp_path):
    def files(workspace):
        paths = (*workspace.folder.glob("workflow/**/*.*"), *workspace.folder.glob("*.yaml"))
        return {
            p.relative_to(workspace.folder): p.read_bytes() for p in (*paths, workspace / SNAKEFILE)
        }

    original = unpacked(1)
    for folder in ("data", "reports", "scan"):
        shutil.rmtree(original / folder)
    edit(original / "workflow/rules/report.smk", "", RULE.format(name="lines"))
    expected = files(upgraded(original.copy(tmp_path / "whole")))
    assert b"rule lines:" in expected[SNAKEFILE] and len(expected) < 8
    for steps in range(1, 15):
        workspace = original.copy(tmp_path / str(steps))
        with workspace.inside(), patch.object(upgrade, "lock_workspace"):
            list(islice(upgrade.upgrade(), steps))
        assert files(upgraded(workspace)) == expected
