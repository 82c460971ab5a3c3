"""The demo's committed results. After any change to a stage's code, `make remote` renews them."""

import shutil
import subprocess

import pandas as pd
import pytest
from browser import opened
from workspace import ROOT, Workspace

pytestmark = pytest.mark.xdist_group("demo")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What a clone of the working tree would hold, after `dvc pull`."""
    clone = Workspace(tmp_path_factory.mktemp("demo") / "clone")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    clone.run("git init --quiet")
    clone.commit()
    clone.run("dvc pull")
    return clone


def test_complaint_23_after_a_pull_there_is_nothing_to_do(clone):
    assert "Nothing to be done" in clone.run("snakemake --dry-run"), "run `make remote`"
    assert (
        sum(path.stat().st_size for path in (ROOT / "demo-remote").rglob("*") if path.is_file())
        < 3e6
    )


def test_the_models_learn_the_planted_rule_and_the_page_names_it(clone):
    metrics = clone.metrics("demo")
    for row in ("mlp", "ga_mlp", "gpa_repaired", "gip_repaired", "logistic", "boosted_trees"):
        assert metrics[row]["balanced_accuracy"] > 75
    scores = pd.read_parquet(clone / "reports/demo/attributions.parquet")
    for row in ("mlp", "ga_mlp"):
        own = scores[(scores.model == row) & (scores.explainer == "integrated_gradients")]
        assert own.score.abs().groupby(own.category).sum().idxmax() == "person"
    with opened(clone / "reports/demo/index.html") as page:
        assert page.locator("#findings li").first.inner_text().startswith("“person” decides most")
    for name in ("table1.md", "table1.csv", "table1.tex", "index.html"):
        assert "Made-up labels" in (clone / f"reports/demo/{name}").read_text()


def test_a_rule_planted_on_another_object_is_named_instead(clone, tmp_path):
    workspace = clone.copy(tmp_path / "cat")
    with workspace.params() as params:
        params["datasets"]["demo"].update(planted="cat", pictures=120)
        params.update(seeds=[789], models={"ga_mlp": {}, "logistic": {}})
    workspace.run("snakemake --cores 2")
    assert "“cat” decides most" in (workspace / "reports/demo/index.html").read_text()
