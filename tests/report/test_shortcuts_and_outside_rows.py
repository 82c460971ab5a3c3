"""Datasets that cheat, the kinds that a model misses, and other people's predictions."""

import numpy as np
import pandas as pd
import pytest
from workspace import Workspace

from privlens import PrivlensError, evaluate
from privlens.core.joining import Manifest
from privlens.report.tables.table1 import is_highest
from privlens.scoring.predictions import PredictionFile


def with_features(folder, manifest, signal, models=None, **settings):
    """One made-up feature follows `signal`, and one is noise."""
    dataset = {"manifest": "m.csv", "features": "f.csv", **settings}
    workspace = Workspace.create(folder, dataset, models=models or {"logistic": {}})
    manifest.to_csv(folder / "m.csv", index=False)
    noise = np.random.default_rng(0).normal(size=(2, len(manifest))).round(4)
    features = {"id": manifest.id, "signal": signal + noise[0] / 8, "noise": noise[1]}
    pd.DataFrame(features).to_csv(folder / "f.csv", index=False)
    return workspace


def test_the_source_of_ipds_photos_is_found_to_give_the_label_away(real_data, tmp_path):
    truth = pd.read_csv(real_data("ipd") / "gt-fold0.csv")
    is_vispr = truth.image.str.match(r"2017_\d+$")
    source = np.where(is_vispr, "VISPR", "PicAlert")
    manifest = pd.DataFrame({"id": truth.image, "label": truth.pred_class, "source": source})
    settings = {"private_value": 0, "subgroups": ["source"], "folds": 2}
    words = with_features(tmp_path, manifest, is_vispr, **settings).analysed()[2]
    assert "“source” alone predicts the label at 78.2" in words
    assert "All 1,301 photos of “VISPR” are private" in words
    assert "within “PicAlert” (5,611 photos): Logistic regression 5" in words


@pytest.mark.parametrize("model_knows_more", [False, True])
def test_a_column_is_named_only_if_it_predicts_about_as_well(tmp_path, model_knows_more):
    number = np.arange(400)
    label, camera = number % 2, (number % 2) ^ (number % 10 < 2)
    manifest = pd.DataFrame({"id": number, "label": label, "camera": camera, "day": number % 3})
    signal = label if model_knows_more else camera
    workspace = with_features(tmp_path, manifest, signal, subgroups=["camera", "day"])
    _, analysis, words = workspace.analysed()
    assert [found.column for found in analysis.shortcuts] == (
        [] if model_knows_more else ["camera"]
    )
    assert ("and 80.0 on all photos" in words) != model_knows_more


def test_a_photo_with_several_values_counts_for_each_and_the_missed_kind_is_named(tmp_path):
    kinds = ["", "", "", "face", "Face; name", "passport | name"] * 50
    manifest = pd.DataFrame(
        {"id": range(300), "label": [int(bool(k)) for k in kinds], "kind": kinds}
    )
    sees_a_face = manifest.kind.str.contains("ace")
    workspace = with_features(tmp_path, manifest, sees_a_face, subgroups=["kind"], folds=2)
    _, analysis, words = workspace.analysed()
    sizes = analysis.subgroups.set_index("value")["size"].to_dict()
    assert sizes == {"unknown": 150, "Face": 100, "name": 100, "passport": 50}
    assert "of the 50 with “passport”" in words.partition("it misses most")[2].partition(",")[0]
    assert not analysis.shortcuts


@pytest.fixture
def outside(tmp_path):
    """100 photos, all of them tested. Gives the analysis for the text of a predictions file."""
    manifest = pd.DataFrame({"id": [f"p{n}" for n in range(100)], "label": [0, 1] * 50})
    models = {"all_public": {}, "theirs": {"kind": "predictions", "file": "theirs.csv"}}
    workspace = with_features(tmp_path, manifest, 0, models, folds=2)

    def analysed(header, row, count=100, more="", **dataset):
        rows = [row(n, n % 2 ^ (n < 20)) for n in range(count)]  # the first 20 are wrong
        (tmp_path / "theirs.csv").write_text("\n".join([header, *rows, more]))
        with workspace.params() as params:
            params["datasets"]["mine"].update(dataset)
            params["report"]["baseline"] = "all_public"
        return workspace.analysed()

    analysed.workspace = workspace
    return analysed


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("ID;Probability", lambda n, said: f"p{n};0,{8 if said else 1}"),
        ("id,prediction", lambda n, said: f"p{n},{'Private' if said else 'public'}"),
        ("image,prediction", lambda n, said: f"P{n}.jpg,{said}"),
        ("image,probability,pred_class", lambda n, said: f"batch1/p{n},0.9,{said}.0"),
    ],
)
def test_an_outside_file_is_a_row_with_an_interval_and_a_paired_test(outside, header, row):
    theirs = outside(header, row)[1].table.loc["theirs"]
    assert theirs.balanced_accuracy == 80 and 70 < theirs.balanced_accuracy_low < 75
    assert theirs.difference == pytest.approx(30) and theirs.against_baseline == "better"


@pytest.mark.parametrize("text", ["id,probability\na,0.25", "id,probability,pred_class\na,0.25,0"])
def test_where_zero_is_private_the_probability_is_that_of_public(tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    file = PredictionFile(tmp_path / "p.csv", Manifest({"a": ""}))
    assert file.probabilities(private_value=0)[0].to_dict() == {"a": 0.75}


@pytest.mark.parametrize("blank", [False, True])
def test_what_a_file_lacks_counts_as_wrong_and_evaluate_agrees(outside, blank):
    more = "\n".join(f"p{n}," for n in range(90, 100) if blank)
    _, analysis, words = outside("id,prediction", "p{},{}".format, 90, more)
    assert analysis.table.balanced_accuracy["theirs"] == 70
    assert "10 photos have no prediction, and count as wrong" in words
    files = [outside.workspace / name for name in ("m.csv", "theirs.csv")]
    assert evaluate(*files).balanced_accuracy == 70
    assert evaluate(*files, missing="skip").scored == 90


def test_a_file_that_has_learnt_our_test_photos_is_refused(outside):
    with pytest.raises(PrivlensError, match=r"50 of the photos to score .*`missing: skip`"):
        outside(
            "id,prediction,split", lambda n, said: f"p{n},{said},{'test' if n < 50 else 'train'}"
        )


def test_a_row_that_skips_photos_is_never_the_highest(outside):
    with outside.workspace.params() as params:
        params["models"]["theirs"]["missing"] = "skip"
    results, analysis, words = outside("id,prediction", "p{},{}".format, 90, "x,1\ny,0")
    assert is_highest(results, analysis.table).to_dict() == {"all_public": True, "theirs": False}
    assert "Always public has the highest" in words
    assert analysis.table.difference["theirs"] == pytest.approx(100 * 70 / 90 - 50)
    assert analysis.table.photos_scored["theirs"] == 90
    assert "not scored on 10 photos (not in theirs.csv); 2 ids in its file are not in" in words
    outside.workspace.make("report")
    assert len(pd.read_parquet(outside.workspace / "reports/mine/predictions.parquet")) == 190


def test_a_file_for_another_dataset_is_skipped_and_named(outside):
    words = outside("id,prediction", "q{},{}".format)[2]
    assert "Skipped, as theirs.csv has only 0 of this dataset's test photos: theirs" in words


@pytest.mark.parametrize(
    ("row", "given", "message"),
    [
        ("p{},{}", {"more": "p3,1"}, "row 5 and row 102 are both for the photo 'p3'"),
        ("p{},{}", {"private_value": 0}, "Set the row's 'private_value'"),
    ],
)
def test_what_is_unclear_is_refused(outside, row, given, message):
    with pytest.raises(PrivlensError, match=message):
        outside("id,prediction", row.format, **given)


def test_one_verdict_for_all_test_photos_has_the_interval_of_all_public(tmp_path):
    number = np.arange(60)
    split = np.array(["train", "val", "test"])[number % 3]
    manifest = pd.DataFrame({"id": number, "label": number % 2, "split": split})
    signal = np.where(split == "test", -3, number % 2)
    table = with_features(tmp_path, manifest, signal).analysed()[1].table.loc["logistic"]
    assert table.val_balanced_accuracy > 90
    assert (table.balanced_accuracy_low, table.balanced_accuracy_high) == (50, 50)


def test_further_rows_put_no_worse_row_on_a_par_with_the_highest(tmp_path):
    number = np.arange(200)
    manifest = pd.DataFrame({"id": number, "label": number % 2, "split": "test"})
    rows = {f"best_{n}": {"kind": "predictions", "file": "best.csv"} for n in range(12)}
    rows["worse"] = {"kind": "predictions", "file": "worse.csv"}
    workspace = with_features(tmp_path, manifest, number % 3, rows)
    is_wrong = {"best": number < 20, "worse": (number >= 14) & (number < 50)}
    for name, wrong in is_wrong.items():
        verdicts = pd.DataFrame({"id": number, "prediction": (number % 2) ^ wrong})
        verdicts.to_csv(tmp_path / f"{name}.csv", index=False)
    level = workspace.analysed()[1].level_with_the_highest
    assert len(level) == 11 and "worse" not in level
