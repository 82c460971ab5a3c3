"""`privlens upgrade`, on the workspaces that the releases wrote."""

import pytest
from archives import without_photos_or_networks
from workspace import squares

from privlens import PrivlensError

pytestmark = pytest.mark.xdist_group("upgrade")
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
            params["models"] = {"strategy_3": {}}
        return workspace

    return of_version


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new) if old else text + new)


def test_the_first_releases_workspace_names_the_command_which_keeps_the_users_rules(unpacked):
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
    settings, edited = (workspace / "params.yaml").read_bytes(), snakefile.read_bytes()
    errors = workspace.run("snakemake", fails=True).splitlines()[1:]  # after Snakemake's own line
    assert errors == ["Error: this workspace is from an earlier privlens. Run `privlens upgrade`"]

    printed = workspace.run("privlens upgrade")
    assert "detect.smk are only in the backup" in printed and "files that may be private" in printed
    assert (workspace / "upgrade-backups/1/workflow/Snakefile.old").read_bytes() == edited
    assert "jobs: 7" in (workspace / "workflow/profiles/slurm/config.yaml").read_text()
    assert (workspace / "params.yaml").read_bytes() == settings
    assert "Renewed" not in workspace.run("privlens upgrade")
    workspace.run("snakemake --cores 2 all rows")
    assert {(workspace / name).read_text() for name in ("rows.txt", "lines.txt")} == {"2\n"}
    assert workspace.work("dvc repro") == set()


def test_the_second_releases_runs_as_it_is_until_git_would_take_private_files(unpacked):
    workspace = unpacked(2)
    edit(snakefile := workspace / "workflow/Snakefile", "", RULE.format(name="rows"))
    edit(workspace / ".gitignore", "", "!/notes.org\n")
    edited = snakefile.read_bytes()
    edit(workspace / "dvc.yaml", "", "  own:\n    cmd: echo mine\n")
    workspace.run("dvc repro features@mine")
    (workspace / "album").mkdir()
    (workspace / "album/a.png").write_bytes(squares(0)[0])
    for name in ("album/a.png.json", "notes.org"):
        (workspace / name).write_text('{"title": "made up"}')
    with pytest.raises(PrivlensError, match=r"such as album/a\.png\.json. Run `privlens upgrade`"):
        workspace.make("features")

    workspace.run("privlens upgrade")
    assert workspace.make("features") == set() and snakefile.read_bytes() == edited
    with workspace.params() as params:
        params["dataset"] = "demo"
    assert {"own", "report@mine"} < set(workspace.run("dvc stage list --name-only").split())
    workspace.commit()
    names = set(workspace.run("git ls-files").split())
    assert {"notes.org", "manifest.csv", "own_code.py"} < names and "album/a.png.json" not in names
