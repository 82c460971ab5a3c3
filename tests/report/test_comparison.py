"""Several datasets as one study, on made-up detections."""

import numpy as np
import pandas as pd
import pytest
from workspace import Workspace, serve_squares

from privlens import PrivlensError
from privlens.core.same_photos import worldwide_id
from privlens.core.storage import read_table
from privlens.report import comparison_findings
from privlens.report.analysis.comparison import rows_in
from privlens.report.comparison_writing import write_comparison
from privlens.scoring import uncertainty

MODELS = {"logistic": {}, "no_person": {"kind": "logistic", "drop": ["person"]}, "strategy_2": {}}
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("comparison")]
THINGS = ["person", "tie", "dog", "car"]


def write_made_up(folder, name, seed, ids):
    """A tie makes a photo private. Returns the detections."""
    random = np.random.default_rng(seed)
    shows = pd.DataFrame(random.random((len(ids), 4)) < 0.45, ids, THINGS).assign(cup=True)
    labels = {"label": shows.tie ^ (random.random(len(ids)) < 0.05), "has_dog": shows.dog}
    pd.DataFrame(labels).astype(int).to_csv(folder / f"{name}.csv", index_label="id")
    found = shows.rename_axis(index="id", columns="category").stack()
    return found[found].reset_index()[["id", "category"]].assign(confidence=0.9)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    whole = {"manifest": "m.csv", "detections": "whole.csv", "folds": 3}
    workspace = Workspace.create(tmp_path_factory.mktemp("study"), whole, "whole", MODELS)
    ids = [f"p{number}" for number in range(300)]
    found = write_made_up(workspace.folder, "m", 0, ids)
    for name, missed in {"whole": "", "no_ties": "tie", "no_cars": "car"}.items():
        found[found.category != missed].to_csv(workspace / f"{name}.csv", index=False)
    write_made_up(workspace.folder, "n", 1, ids).to_csv(workspace / "other.csv", index=False)
    with workspace.params() as params:
        params["datasets"].update(
            no_ties={"like": "whole", "detections": "no_ties.csv"},
            no_cars=whole | {"detections": "no_cars.csv"},
            dogs={"like": "whole", "label_column": "Has dog"},
            other=whole | {"manifest": "n.csv", "detections": "other.csv"},
        )
        names = ["whole", "no_ties", "no_cars", "dogs", "other"]
        params.update(comparisons={"all": names}, comparison="all")
        params["explain"].update(explainers=[], checked_photos=1)
    return workspace.compared()


def test_only_the_detector_that_misses_the_cause_is_worse(study):
    scores = study.scores.query("model == 'logistic'").set_index("dataset")
    assert (
        scores.against_reference["no_ties"] == "worse" and scores.difference_high["no_ties"] < -30
    )
    assert scores.against_reference["no_cars"] == "not distinguishable"
    assert scores.difference_low["no_cars"] <= 0 <= scores.difference_high["no_cars"]
    said = " ".join(comparison_findings.differences(study))
    assert "no_ties is worse for Logistic regression (-4" in said
    assert "no_cars changes no model's score" in said


def test_only_the_same_photos_are_paired(study):
    rows = study.scores.query("model == 'logistic'").set_index("dataset")
    assert rows.paired.dropna().to_dict() == {
        **dict.fromkeys(["no_ties", "no_cars", "dogs"], True),
        "other": False,  # though its ids are the same
    }
    gain = rows.balanced_accuracy - rows.balanced_accuracy["whole"]
    assert np.allclose(rows.difference[1:], gain[1:])


def test_the_sentences_say_what_holds_and_what_does_not(study):
    first, *others = comparison_findings.findings(study)
    assert not first.holds_everywhere
    assert "In whole: “tie” decides" in first.sentence
    assert "In dogs: “dog” decides" in first.sentence
    assert "In no_ties, Logistic regression does not beat chance" in first.sentence
    assert any(
        not holds and "In no_ties, the difference may be" in sentence for holds, sentence in others
    )
    assert any(holds and "without “person”" in sentence for holds, sentence in others)


def test_its_files(study, tmp_path):
    write_comparison(study, tmp_path)
    assert len(pd.read_csv(tmp_path / "comparison.csv")) == 5 * len(MODELS)
    assert "other difference, unpaired" in (tmp_path / "comparison.md").read_text()
    assert r"\multicolumn{2}{c}{no\_ties}" in (tmp_path / "comparison.tex").read_text()
    shares = pd.read_csv(tmp_path / "goes_by.csv")
    assert shares.share.between(shares.share_low - 1, shares.share_high + 1).all()


def test_a_second_threshold_or_label_detects_nothing_again_and_keeps_the_splits(
    tmp_path, server, yolo_weights, caplog
):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv", "concepts": False})
    workspace.use_tiny_yolo(yolo_weights)
    serve_squares(server, tmp_path / "m.csv", 50)
    manifest = pd.read_csv(tmp_path / "m.csv", dtype=str)
    manifest.assign(odd=manifest.index % 2).to_csv(tmp_path / "m.csv", index=False)
    with workspace.params() as params:
        params["datasets"]["strict"] = {"like": "mine", "confidence": 0.9}
        params["datasets"]["odd"] = {"like": "strict", "label_column": "odd"}
        params.update(comparisons={"all": ["odd", "strict", "mine"]}, comparison="all")
    caplog.set_level("INFO")
    workspace.make("features")
    assert caplog.text.count("detecting 0 of 50") == 2 and len(server.requests) == 50
    mine, odd = (
        read_table(tmp_path / f"data/features/{n}/photos.parquet") for n in ("mine", "odd")
    )
    assert odd.split.equals(mine.split) and list(odd.label) == [0, 1] * 25
    assert workspace.stale("features") == set()


@pytest.mark.parametrize(
    ("datasets", "comparisons", "message"),
    [
        ({"x": {"like": "mien"}}, {}, "datasets.x.like: unknown name 'mien'.*mine"),
        ({"x": {"like": "y"}, "y": {"like": "x"}}, {}, "is in turn like"),
        ({}, {"Mine": ["mine", "demo"]}, "a dataset has this name"),
        ({}, {"x": ["mine", "mine"]}, "listed twice"),
        ({}, {"x": ["mine"]}, "comparisons.x.*at least 2"),
        ({}, {"x": ["mine", "deom"]}, "comparisons.x: unknown name 'deom'"),
    ],
)
def test_wrong_settings_are_named(tmp_path, datasets, comparisons, message):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    with workspace.params() as params:
        params["datasets"].update(datasets)
        params["comparisons"] = comparisons
    with pytest.raises(PrivlensError, match=message), workspace.inside():
        pass


def test_a_photo_is_known_by_its_bytes_or_its_flickr_id():
    def table(*rows):
        return pd.DataFrame(rows, columns=["id", "label", "sha256"])

    first = table(("4313064667.jpg", 1, ""), ("IMG_1", 0, "aa"), ("IMG_2", 0, "bb"))
    second = table(("IMG_1", 0, "cc"), ("copy", 0, "bb"), ("4313064667_1e7dcef901_z", 1, "dd"))
    assert list(rows_in(first, second, are_related=False)) == [-1, 2, 0]
    assert worldwide_id("20240101_120000.jpg") == ""  # a phone's name for it


def test_picalerts_tagged_photos_are_found_among_ipds(real_data):
    tags = pd.read_csv(real_data("picalert-tags") / "df_test.csv", dtype=str)
    ipd = pd.read_csv(real_data("ipd") / "gt-fold0.csv", dtype=str)
    tables = (pd.DataFrame({"id": t.image, "label": 0, "sha256": ""}) for t in (tags, ipd))
    assert (rows_in(*tables, are_related=False) >= 0).sum() == 735


@pytest.mark.parametrize("is_paired", [True, False])
def test_a_difference_has_the_interval_of_the_normal_approximation(is_paired):
    random = np.random.default_rng(0)
    labels = [random.integers(2, size=2000) for _ in range(2)]
    right = [random.random((1, 2000)) < share for share in (0.8, 0.7)]
    found = uncertainty.compare_datasets(*map(uncertainty.Scored, labels, right), is_paired)
    error = 100 * np.sqrt((0.8 * 0.2 + 0.7 * 0.3) / 2000)
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.08)
    assert found.low < 10 < found.high
