"""The demo's committed results. `make remote` renews them for a release."""

import re
import shutil

import pandas as pd
import pytest
from browser import opened
from workspace import ROOT, Workspace

from privlens.settings.loading import load_settings

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A clone of the last commit after `dvc pull`. A run in the checkout makes no difference.

    The code is the working tree's, since that is what is installed."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    clone = Workspace(ROOT).clone(tmp_path_factory.mktemp("demo") / "clone")
    if load_settings(clone / "params.yaml").inference.precision != "auto":
        with clone.params() as params:  # as the shipped results were made
            params["inference"]["precision"] = "auto"
    clone.run("dvc pull")
    return clone


def test_after_a_pull_no_picture_is_detected_again(clone, tmp_path, caplog):
    """Whatever has been edited since. The rest may have to be done again."""
    caplog.set_level("INFO")
    clone.copy(tmp_path / "copy").make("features")
    assert not re.search("detecting [1-9]", caplog.text)
    assert (
        sum(path.stat().st_size for path in (ROOT / "demo-remote").rglob("*") if path.is_file())
        < 6e6
    )


def test_a_run_rewrites_only_small_text_in_git(clone):
    for name in clone.run("git ls-files reports data dvc.lock").split():
        assert len((clone / name).read_text("utf-8")) < 30_000


def test_the_models_learn_the_planted_rule_and_the_page_names_it(clone, tmp_path):
    """From the stored detections. All that follows them is done here."""
    clone = clone.copy(tmp_path / "copy")
    rows = ("mlp", "ga_mlp", "gpa_repaired", "gip_repaired", "logistic", "boosted_trees")
    with clone.params() as params:
        params.update(seeds=[789], models={row: params["models"][row] for row in rows})
    for folder in ("data/features", "data/train", "data/explain", "reports"):
        shutil.rmtree(clone / folder)
    assert {"train/mlp.seed-789", "report"} < clone.make("report", force=["download"])
    metrics = clone.metrics("demo")
    for row in rows:
        assert metrics[row]["balanced_accuracy"] > 75
    scores = pd.read_parquet(clone / "reports/demo/attributions.parquet")
    for row in ("mlp", "ga_mlp"):
        own = scores[(scores.model == row) & (scores.explainer == "integrated_gradients")]
        assert own.score.abs().groupby(own.category).sum().idxmax() == "person"
    with opened(clone / "reports/demo/index.html") as page:
        assert page.locator("#findings li").first.inner_text().startswith("“person” decides most")
    assert b'"image":' in (clone / "reports/demo/index.html").read_bytes()
    for name in ("table1.md", "table1.csv", "table1.tex", "index.html"):
        assert "Made-up labels" in (clone / f"reports/demo/{name}").read_text()


def test_a_rule_planted_on_another_object_is_named_instead(clone, tmp_path):
    workspace = clone.copy(tmp_path / "cat")
    with workspace.params() as params:
        params["datasets"]["demo"]["planted"] = "cat"
        params["models"] = {"mlp": {}}
    assert workspace.analysed()[2].startswith("“cat” decides most")
