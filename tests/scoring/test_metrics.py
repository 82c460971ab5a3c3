import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference
from typer.testing import CliRunner

from privlens import PrivlensError, evaluate
from privlens.cli import app
from privlens.report.analysis.paper import PAPER
from privlens.scoring import uncertainty
from privlens.scoring.metrics import roc_auc, scores

# TP, FN, FP, TN: the only solutions of the paper's rows with 450 private and 1,346 public photos.
CONFUSION = {
    "all_private": (450, 0, 1346, 0),
    "all_public": (0, 450, 0, 1346),
    "mlp": (274, 176, 238, 1108),
    "gpa": (19, 431, 32, 1314),
    "gpa_corrected": (0, 450, 0, 1346),
    "gip": (0, 450, 0, 1346),
    "ga_mlp": (319, 131, 300, 1046),
    "strategy_1": (409, 41, 605, 741),
    "strategy_2": (336, 114, 356, 990),
}


def photos(row):
    return np.repeat([1, 1, 0, 0], CONFUSION[row]), np.repeat([1, 0, 1, 0], CONFUSION[row])


@pytest.mark.parametrize("row", PAPER)
def test_every_figure_of_the_papers_table(row):
    measured = scores(*photos(row))
    assert {column: round(measured[column], 2) for column in PAPER[row]} == PAPER[row]


def test_further_columns_equal_scikit_learn():
    labels, predicted = photos("mlp")
    probability = np.random.default_rng(0).normal(labels, 1).round(1)
    assert scores(labels, predicted)["f1_private"] == pytest.approx(
        100 * reference.f1_score(labels, predicted)
    )
    assert scores(labels, predicted)["accuracy"] == pytest.approx(
        100 * (labels == predicted).mean()
    )
    assert roc_auc(labels, probability) == pytest.approx(
        100 * reference.roc_auc_score(labels, probability)
    )


def test_the_interval_equals_scipys_bootstrap():
    labels, predicted = photos("ga_mlp")
    correct = (labels == predicted).astype(float)
    expected = stats.bootstrap(
        (correct[labels == 0], correct[labels == 1]),
        lambda a, b, axis: 50 * (a.mean(axis) + b.mean(axis)),
        method="percentile",
        rng=1,
    ).confidence_interval
    assert uncertainty.interval(labels, correct) == pytest.approx(tuple(expected), abs=0.12)


def test_intervals_cover_and_comparisons_err_at_their_nominal_rates():
    random, labels = np.random.default_rng(0), np.repeat([1, 0], [100, 300])
    recall = np.where(labels, 0.7, 0.8)
    covered, false_alarms = [], []
    for _ in range(500):
        first = random.random(400) < recall
        second = np.where(random.random(400) < 0.5, first, random.random(400) < recall)
        low, high = uncertainty.interval(labels, first)
        covered.append(low <= 75 <= high)
        false_alarms.append(uncertainty.compare(labels, first, second).p_value < 0.05)
    assert 0.92 <= np.mean(covered) <= 0.975
    assert 0.02 <= np.mean(false_alarms) <= 0.08


def test_pairing_sees_a_gain_smaller_than_the_interval():
    labels, predicted = photos("ga_mlp")
    correct = labels == predicted
    better = correct.copy()
    better[np.flatnonzero(~correct)[:9]] = True
    paired = uncertainty.compare(labels, better, correct)
    assert paired.difference == pytest.approx(1)
    assert uncertainty.verdict(paired.difference, paired.p_value) == "better"
    assert uncertainty.compare(labels, correct, correct).p_value == 1


def test_holm():
    assert uncertainty.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.fixture
def files(tmp_path):
    labels, predicted = photos("ga_mlp")
    rows = [f"batch1/{n:05},0.5,{value}.0" for n, value in enumerate(predicted)]
    (tmp_path / "labels.csv").write_text(
        "\n".join(["id,label", *(f"{n:05},{v}" for n, v in enumerate(labels))])
    )
    (tmp_path / "authors.csv").write_text("\n".join(["image,probability,pred_class", *rows[::-1]]))
    return tmp_path / "labels.csv", tmp_path / "authors.csv"


def test_evaluate_matches_by_id_and_compares(files):
    labels, predictions = map(str, files)
    result = json.loads(CliRunner().invoke(app, ["evaluate", labels, predictions, "--json"]).stdout)
    assert {column: round(result[column], 2) for column in PAPER["ga_mlp"]} == PAPER["ga_mlp"]
    assert result["balanced_accuracy_high"] - result["balanced_accuracy_low"] == pytest.approx(
        4.75, abs=0.2
    )
    words = CliRunner().invoke(app, ["evaluate", labels, predictions, "--against", labels]).stdout
    assert "worse, -25.7 points" in words


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x7,1", "row 2: the id 'x7' is not among the labels"),
        ("00007,1\n00007,0", "row 2 and row 3 are both for the photo '00007'"),
        ("00007,0.7", "row 2: unknown prediction '0.7'"),
        ("00007,1", "all of one class"),
    ],
)
def test_evaluate_refuses(files, rows, message):
    files[1].write_text(f"id,prediction\n{rows}")
    with pytest.raises(PrivlensError, match=message):
        evaluate(*files, missing="skip")


def test_evaluate_says_when_photos_have_no_prediction(files):
    files[1].write_text("id,prediction\n00000,private\n01000,private")
    columns = ["balanced_accuracy", "scored", "missing"]
    assert evaluate(*files, missing="skip")[columns].tolist() == [50, 2, 1794]
    assert evaluate(*files)[columns].tolist() == [pytest.approx(50 / 450, abs=1e-4), 1796, 1794]


def test_evaluate_asks_what_0_means_in_each_file(tmp_path):
    labels, predictions = tmp_path / "labels.csv", tmp_path / "authors.csv"
    labels.write_text("id,label\na,0\nb,1")
    predictions.write_text("image,probability,pred_class\na,1,0\nb,1,1")
    with pytest.raises(PrivlensError, match="what does it mean in this file's column 'pred class'"):
        evaluate(labels, predictions, private_value=0)
    result = evaluate(labels, predictions, private_value=0, predicted_private_value=0)
    assert result["balanced_accuracy"] == 100


@pytest.mark.parametrize(("votes", "score"), [("half", 100), ("all", 75)])
def test_evaluate_takes_a_manifest_of_annotators(tmp_path, votes, score):
    labels, predictions = tmp_path / "labels.csv", tmp_path / "predictions.csv"
    labels.write_text("id,annotator,label\na,x,1\na,y,0\nb,x,0\nb,y,0\nc,x,1\nc,y,1")
    predictions.write_text("id,prediction\na,1\nb,0\nc,1")
    assert evaluate(labels, predictions, votes=votes)["balanced_accuracy"] == score


@pytest.mark.parametrize(
    ("header", "row", "result"),
    [
        ("id,label,y_pred", "{n},{truth},{wrong}", 0),
        ("id,label", "{n},{wrong}", 0),
        ("id,label,guess", "{n},{truth},{wrong}", "whether 'label' or 'guess' holds"),
        ("id,privacy,path", "{n},{truth},a.jpg", "'privacy' equals the labels"),
    ],
)
def test_the_truth_is_never_scored_against_itself(tmp_path, header, row, result):
    labels, predictions = tmp_path / "labels.csv", tmp_path / "predictions.csv"
    labels.write_text("\n".join(["id,label", *(f"{n},{n % 2}" for n in range(20))]))
    rows = (row.format(n=n, truth=n % 2, wrong=1 - n % 2) for n in range(20))
    predictions.write_text("\n".join([header, *rows]))
    if result == 0:
        assert evaluate(labels, predictions)["balanced_accuracy"] == 0
    else:
        with pytest.raises(PrivlensError, match=result):
            evaluate(labels, predictions)


@pytest.mark.parametrize(("private", "recall"), [(1, 0.5), (1, 0.7), (3, 0.8), (10, 0.9)])
def test_the_interval_covers_when_a_class_is_tiny(private, recall):
    random, labels = np.random.default_rng(0), np.repeat([1, 0], [private, 99])
    truth, covered = 50 * (recall + 0.95), []
    for _ in range(200):
        correct = random.random(len(labels)) < np.where(labels, recall, 0.95)
        low, high = uncertainty.interval(labels, correct)
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.92
    assert bool(uncertainty.tiny_class(labels)) == (private < 10)


def test_one_lucky_seed_does_not_make_a_model_better():
    labels, place = np.tile([0, 1], 1000), np.arange(2000) / 20
    rule = place < 68.8
    lucky = [place < score for score in (77.3, 68.3, 68.1, 68.4, 68.2)]
    steady = [place < score for score in (70.2, 70.0, 70.1, 70.0, 70.0)]
    unsure, sure = (uncertainty.compare(labels, seeds, rule) for seeds in (lucky, steady))
    assert unsure.difference == pytest.approx(sure.difference)
    assert unsure.p_value > 0.3 > 0.001 > sure.p_value
    assert uncertainty.compare(labels, rule, lucky).p_value > 0.3
