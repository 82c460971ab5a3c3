"""The one whole run of the quick suite: the real command, with the real detector."""

from workspace import Workspace


def test_a_small_demo_runs_from_its_pictures_to_its_page_and_then_has_nothing_to_do(tmp_path):
    demo = {"pictures": 40, "planted": "person", "noise": 0, "detector": "detr", "concepts": False}
    rows = {"logistic": {}, "strategy_2": {}}
    workspace = Workspace.create(tmp_path, demo, "demo", rows)
    printed = workspace.run("snakemake --cores 2")
    assert printed.rstrip().endswith("Open reports/demo/index.html")
    assert "Detecting objects" in printed and len(printed.splitlines()) < 30
    assert workspace.metrics("demo")["strategy_2"]["balanced_accuracy"] > 75
    assert workspace.stale() == set()
