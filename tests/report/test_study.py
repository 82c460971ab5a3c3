"""One run of a study with annotators, groups, subgroups and own features. All are made up."""

import json

import numpy as np
import pandas as pd
import pytest
from browser import opened
from workspace import Workspace

import privlens

pytestmark = pytest.mark.xdist_group("study")
MODELS = {
    "logistic": {},
    "no_person": {"kind": "logistic", "drop": ["person"]},
    "tuned": {
        "kind": "boosted_trees",
        "trees": 20,
        "vary": {"drop": [["person"], []]},
        "recall": 0.8,
    },
    "personal": {},
    "strategy_3": {},
}


def write_judgements(workspace):
    """Everyone minds people, and a low "mood". Those from the North are stricter."""
    random, ids = np.random.default_rng(0), [f"p{number:03}" for number in range(400)]
    has_person, mood = random.random(400) < 0.5, random.normal(size=400)
    rows = [
        (
            photo,
            f"a{who}",
            int(random.random() < 1 / (1 + np.exp(-logit))),
            number // 2,
            region,
            place,
        )
        for number, photo in enumerate(ids)
        for who in random.choice(40, 3, replace=False)
        for region, place in [(("North", "South")[who % 2], ("=indoors", "out")[number % 2])]
        for logit in [3 * has_person[number] - mood[number] - 3 * (who % 2)]
    ]
    columns = ["id", "annotator", "label", "group", "region", "place"]
    pd.DataFrame(rows, columns=columns).to_csv(workspace / "m.csv", index=False)
    found = pd.DataFrame({"id": ids, "category": "person", "score": 0.9})[has_person]
    found.to_csv(workspace / "d.csv", index=False)
    pd.DataFrame({"id": ids, "mood": mood}).to_parquet(workspace / "own.parquet")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    dataset = {"manifest": "m.csv", "detections": "d.csv", "features": "own.parquet"}
    dataset |= {"subgroups": ["region", "place"], "folds": 2, "missing": "empty"}
    workspace = Workspace.create(tmp_path_factory.mktemp("study"), dataset, models=MODELS)
    write_judgements(workspace)
    with workspace.params() as params:
        params["report"].update(baseline="logistic", names={"tuned": "Trees & <b>"})
        params["report"].update(figure_models=["no_person"], figure_photos=["p007", "p001"])
    workspace.make("report")
    workspace.printed = (workspace / "reports/mine/details/summary.txt").read_text()
    return workspace


def results(study, table="table1"):
    return privlens.load_results("mine", table, workspace=study.folder)


def test_validation_scores_stand_beside_those_of_the_test_and_dvc_shows_only_them(study):
    for row, scores in study.metrics().items():
        assert {"val_roc_auc", "val_f1_private", "val_balanced_accuracy_sd", "roc_auc"} < {*scores}
        assert 50 < scores["val_balanced_accuracy"] != scores["balanced_accuracy"], row
    shown = json.loads((study / "reports/mine/validation.json").read_text())
    assert {row: [*scores] for row, scores in shown.items()} == {
        row: ["val_balanced_accuracy"] for row in study.metrics()
    }


def test_groups_stay_together_and_the_baseline_is_a_setting(study):
    photos = pd.read_parquet(study / "data/features/mine/photos.parquet")
    assert len(photos) == 400 and (photos.groupby("group").fold.nunique() == 1).all()
    assert results(study).against_baseline.fillna("")[["logistic", "no_person"]].tolist() == [
        "",
        "worse",
    ]
    assert (
        r"{}Trees \& \textless{}b\textgreater{} & "
        in (study / "reports/mine/table1.tex").read_text()
    )


def test_the_annotators_file(study):
    found = json.loads((study / "reports/mine/annotators.json").read_text())
    assert 50 < found["agreement"] < found["ceiling_low"] < found["ceiling"] < found["ceiling_high"]
    votes = pd.read_csv(study / "m.csv")
    said = results(study, "predictions").query("model == 'logistic'").set_index("id").prediction
    recalls = (said[votes.id].to_numpy() == votes.label).groupby(votes.label).mean()
    assert found["judgements"]["logistic"] == pytest.approx(100 * recalls.mean(), abs=1e-3)
    assert found["judgements"]["personal"] > found["judgements"]["logistic"] + 4
    newcomers = found["newcomers"]["personal"]
    assert [*newcomers] == ["0", "1", "3", "5"] and newcomers["5"] > newcomers["0"] + 2


def test_subgroups_are_of_judgements_or_of_photos(study):
    table = results(study, "subgroups").query("model == 'logistic'").set_index("value")
    assert table.unit[["North", "'=indoors", "unanimous"]].tolist() == [
        "judgements",
        "photos",
        "photos",
    ]
    assert table["size"][["North", "South"]].sum() == 1200 and table["size"]["out"] == 200
    assert table.private["North"] > table.private["South"] + 30
    assert ((table.low < table.balanced_accuracy) & (table.balanced_accuracy < table.high)).all()
    assert table.balanced_accuracy["unanimous"] > table.balanced_accuracy["a majority"]


def test_a_persons_part_in_python_is_the_one_that_was_scored(study):
    model = privlens.load_model(study / "data/train/mine/personal/fixed")
    stored = pd.read_parquet(study / "data/train/mine/personal/fixed/judged.parquet")
    stored = stored[stored.annotator == "a0"].set_index("id")[["crowd", "personal"]]
    features = privlens.load_features("mine", workspace=study.folder).loc[stored.index]
    parts = model.explain_for("a0", features)
    np.testing.assert_allclose(parts.groupby("id")[["crowd", "personal"]].sum(), stored, atol=1e-4)
    strict = model.explain_for(pd.Series([1, 1, 1]), features[:1], known=features[1:4])
    assert strict.personal.sum() > 0
    with pytest.raises(privlens.PrivlensError, match="it has never met 'a00'"):
        model.explain_for("a00", features)


def test_the_page_of_a_study_without_photos(study):
    assert "Skipped, as the dataset has no concepts: strategy_3." in study.printed
    with opened(study / "reports/mine/index.html") as page:
        findings = page.inner_text("#findings")
        for words in (
            "No model beats Logistic regression",
            "Retrained without “person”, Logistic regression does worse",
            "For Trees & <b>, validation chose the drop as [] in 2 of 2 fits",
            "reaches a recall of 80% on validation",
            "Skipped, as the dataset has no concepts",
        ):
            assert words in findings
        assert page.locator("#models .track .ceiling").count() == 4
        assert page.locator("figure.vary").count() == 1 and not page.locator(".card img").count()
        assert "beta distribution" in page.inner_text("#annotators")
        page.click("text=p001")
        assert page.locator("dialog .votes li").count() == 3
        assert "mood" in page.inner_text("dialog")


def test_features_alone_and_weights_from_another_dataset(study, tmp_path):
    study = study.copy(tmp_path / "copy")
    # Under other ids, as if they were other photos.
    labels = pd.read_csv(study / "m.csv").groupby("id").label.max()
    labels.add_prefix("new-").to_csv(study / "labels.csv")
    own = pd.read_parquet(study / "own.parquet")
    own.assign(id="new-" + own.id).to_parquet(study / "new.parquet")
    with study.params() as params:
        params["datasets"]["alone"] = {"manifest": "labels.csv", "features": "new.parquet"}
        moved = {"kind": "trained", "weights": "data/train/mine/logistic/fixed"}
        params.update(dataset="alone", report={})
        params["models"] = {
            "moved": moved,
            "strategy_2": {},
            "personal": {},
            "no_person": MODELS["no_person"],
        }
    study.make("report")
    printed = " ".join((study / "reports/alone/details/summary.txt").read_text().split())
    assert (
        list(study.metrics("alone")) == ["moved"]
        and study.metrics("alone")["moved"]["roc_auc"] > 55
    )
    assert "a poor overlap: only 1 of its 81 categories" in printed
    for reason in ("has no objects: strategy_2", "no annotators: personal", "a person: no_person"):
        assert reason in printed
    assert set(privlens.load_results("alone", "attributions", workspace=study.folder).category) == {
        "mood"
    }
