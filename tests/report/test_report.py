"""The report of a made-up dataset whose rule is planted on an object with a hostile name."""

import base64
import io
import random
import warnings
from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from browser import opened
from matplotlib import font_manager
from PIL import Image
from workspace import Workspace

from privlens import PrivlensError
from privlens.core import storage
from privlens.images.photos import Photo
from privlens.images.thumbnails import thumbnail
from privlens.report import claims, style
from privlens.report.provenance import describe_commit
from privlens.report.table_formats import escape_latex
from privlens.scoring.evaluation import evaluate

PLANTED = "</script><script>alert(1)</script>$^"
HOSTILE_ID = "<img src=x onerror=alert(2)>"
MODELS = {
    "ga_mlp": {"learning_rate": 0.01, "max_epochs": 60},
    "gpa_corrected": {"max_epochs": 2},
    "logistic": {},
    "strategy_2": {},
}
pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    dataset = {"manifest": "manifest.csv", "detections": "detections.csv"}
    workspace = Workspace.create(tmp_path_factory.mktemp("report"), dataset, models=MODELS)
    with workspace.params() as params:
        params["seeds"] = [1, 2]
    chance, photos, boxes = random.Random(0), [], []
    for number in range(400):
        photo = HOSTILE_ID if number == 0 else f"p{number:03}"
        things = chance.sample([PLANTED, "person", "person", "dog", "car"], chance.randint(0, 3))
        label = (PLANTED in things) == (chance.random() > 0.05)
        Image.effect_noise((80, 60), 80).save(workspace / f"{number}.png")
        photos.append(
            (photo, int(label), ("test", "train", "train", "val")[number % 4], f"{number}.png")
        )
        boxes += [(photo, thing, chance.uniform(0.6, 1), 0, 0, 40, 60) for thing in things]
    pd.DataFrame(photos, columns=["id", "label", "split", "path"]).to_csv(
        workspace / "manifest.csv", index=False
    )
    columns = ["id", "category", "confidence", "left", "top", "width", "height"]
    pd.DataFrame(boxes, columns=columns).to_csv(workspace / "detections.csv", index=False)
    workspace.run("snakemake --cores 2")
    return workspace


def tidy(workspace, name):
    return pd.read_parquet(workspace / f"reports/mine/{name}.parquet")


def test_table_1(workspace):
    table = pd.read_csv(workspace / "reports/mine/table1.csv", index_col="model", na_filter=False)
    assert table.collapsed.tolist() == ["", "collapsed to public", "", ""]
    assert table.against_strategy_2.tolist() == ["better", "not distinguishable", "better", ""]
    assert table.seeds.tolist() == [2, 2, 0, 0]
    assert table.roc_auc["gpa_corrected"] == 50
    assert r"gpa\_corrected* & " in (workspace / "reports/mine/table1.tex").read_text()


def test_evaluate_gives_the_reports_figures(workspace):
    predictions = tidy(workspace, "predictions").query("model == 'logistic' and split == 'test'")
    predictions[["id", "prediction"]].to_csv(workspace / "p.csv", index=False)
    assert (
        evaluate(workspace / "manifest.csv", workspace / "p.csv") == workspace.metrics()["logistic"]
    )


def test_stored_scores_add_up_to_the_change_from_the_empty_image(workspace):
    own = "model == 'ga_mlp' and seed == 1"
    predictions = tidy(workspace, "predictions").query(own).set_index("id")
    sums = tidy(workspace, "attributions").query(own).groupby(["explainer", "id"]).score.sum()
    change = (
        predictions.probability
        - predictions.probability.drop(sums["integrated_gradients"].index).iloc[0]
    )
    assert (sums["shapley"] - change).abs().max() < 1e-5
    gaps = (sums["integrated_gradients"] - change).abs().dropna()
    np.testing.assert_allclose(gaps, predictions.gap[gaps.index], atol=1e-5)
    assert predictions.gap.max() <= 0.01


def test_the_explainer_checks_tell_good_from_random(workspace):
    checks = pd.read_csv(
        workspace / "reports/mine/explainers.csv", index_col=["model", "explainer"]
    )
    good, bad = checks.loc["ga_mlp", "integrated_gradients"], checks.loc["ga_mlp", "random"]
    assert good.agreement > 0.9 > 0.4 > bad.agreement
    scores = tidy(workspace, "attributions").query("model == 'ga_mlp'")
    scores = scores[scores.id.isin(scores.id[scores.explainer == "random"])]
    by_seed = scores.query("explainer == 'integrated_gradients'").pivot_table(
        "score", ["id", "category"], "seed", "sum"
    )
    assert good.stability == pytest.approx(np.corrcoef(by_seed[1], by_seed[2])[0, 1], abs=1e-4)
    assert good.deletion < bad.deletion and good.insertion > bad.insertion


def test_the_page_names_the_planted_object_first_and_shows_names_as_text(workspace):
    with opened(workspace / "reports/mine/index.html") as page:
        assert (
            page.locator("#findings li").first.inner_text().startswith(f"“{PLANTED}” decides most")
        )
        assert page.locator(".card .id").first.inner_text() == HOSTILE_ID
        cards = page.locator("#cards").inner_text()
        # Complaint 19: a sign is put into words. Complaint 18: so is the lack of any reason.
        assert "towards private" in cards and "No object explains this verdict." in cards
        assert f"public if one {PLANTED} were gone" in cards
        assert "sampled" not in cards
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "captum" in page.locator("#provenance").inner_text()


def test_the_gallerys_filters(workspace):
    rows = tidy(workspace, "predictions").query("model == 'strategy_2' and split == 'test'")
    wrong = set(rows.id[(rows.prediction == 1) & (rows.label == 0)])
    with_dog = set(pd.read_csv(workspace / "detections.csv").query("category == 'dog'").id)
    assert wrong > wrong & with_dog > set()
    with opened(workspace / "reports/mine/with-photos/index.html") as page:
        assert page.locator(".card").count() == 24
        page.click("#more")
        assert page.locator(".card").count() == 48
        page.select_option("[name=model]", label="strategy_2")
        page.select_option("[name=outcome]", "wrongly private")
        assert page.locator("#count").inner_text() == f"{len(wrong)} of 100 photos"
        page.select_option("[name=category]", "dog")
        assert set(page.locator(".card .id").all_inner_texts()) == wrong & with_dog
        # The person fills the left half of each photo of noise.
        url = page.locator(".card img").first.get_attribute("src")
    pixels = np.asarray(
        Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("L"), float
    )
    detail = np.abs(np.diff(pixels, axis=0))
    assert detail[:, :35].mean() < 0.15 * detail[:, 45:].mean()


def shows_photos(folder):
    in_figure = b"/Subtype /Image" in (folder / "figure2.pdf").read_bytes()
    assert in_figure == ('"image":' in (folder / "index.html").read_text())
    return in_figure


def test_photos_are_shown_only_outside_git_unless_a_setting_says_otherwise(workspace, tmp_path):
    workspace = workspace.copy(tmp_path / "copy")
    report = workspace / "reports/mine"
    assert (shows_photos(report), shows_photos(report / "with-photos")) == (False, True)
    for settings, expected in ({"share_photos": True}, True), ({"photos": False}, False):
        with workspace.params() as params:
            params["report"].update(settings)
        assert workspace.work("snakemake --cores 1") == {"report"}
        assert shows_photos(report) == expected
        assert not (report / "with-photos/index.html").exists()


def test_evaluate_reads_the_reports_own_predictions(workspace):
    files = workspace / "manifest.csv", workspace / "reports/mine/predictions.parquet"
    with pytest.raises(PrivlensError, match=r"several models\. Name one with --model: ga_mlp, "):
        evaluate(*files)
    assert evaluate(*files, model="ga_mlp").items() <= workspace.metrics()["ga_mlp"].items()
    paired = evaluate(*files, model="logistic", against_model="strategy_2")
    table = pd.read_csv(workspace / "reports/mine/table1.csv", index_col="model")
    assert paired["difference"] == table.difference["logistic"]


@pytest.mark.parametrize("has_font", [True, False])
def test_letters_that_the_usual_font_lacks_are_drawn_or_noted_once(monkeypatch, caplog, has_font):
    name = "\N{SCRIPT SMALL G}"  # in Matplotlib's STIX fonts, but not in DejaVu Sans
    stix = font_manager.findfont("STIXGeneral")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [stix] * has_font)
    with mpl.rc_context(), warnings.catch_warnings(action="error"):
        style.use_style([name + "人" * (not has_font)])
        style.png(style.message_figure(name + "人" * (not has_font), ""), 50)
    assert len(caplog.messages) == (not has_font)


def test_a_person_without_a_box_obscures_the_whole_picture():
    photo = Photo(Image.effect_noise((70, 70), 80).convert("RGB"), (70, 70), False)
    blocks = np.asarray(thumbnail(photo, 70, [[float("nan")] * 4]))
    assert (blocks == blocks[::10, ::10].repeat(10, 0).repeat(10, 1)).all()


def test_pointing_at_flagged_boxes():
    box = ["left", "top", "width", "height"]
    found = [
        (photo, name, True, left, 0, 50, 100)
        for photo in "ab"
        for name, left in (("car", 0), ("dog", 100))
    ]
    scores = [("a", "car", 0.3), ("a", "dog", -0.9), ("b", "car", 0.2), ("b", "dog", 0.1)]
    results = SimpleNamespace(
        boxes=pd.DataFrame(found, columns=["id", "category", "counted", *box]),
        # The first is the car. The second is only a corner of it.
        flagged=pd.DataFrame([("a", 0, 0, 0.3, 1), ("b", 0, 0, 0.1, 0.2)], columns=["id", *box]),
        data=SimpleNamespace(
            photos=pd.DataFrame({"id": ["a", "b"], "photo_width": 200, "photo_height": 100})
        ),
        runs={
            "m": [
                SimpleNamespace(shapley=pd.DataFrame(scores, columns=["id", "category", "score"]))
            ]
        },
    )
    assert claims.pointing(results, ["m"]).loc["m"].tolist() == [2, 50, 25]


def test_latex_stays_text():
    assert escape_latex(r"\input{a_b} 5% & $") == r"\textbackslash{}input\{a\_b\} 5\% \& \$"


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 2)
        storage.write_table(tmp_path / "features.parquet", pd.DataFrame({"id": ["a"]}))
    with pytest.raises(PrivlensError, match="format version 2; upgrade"):
        storage.read_table(tmp_path / "features.parquet")


def test_picalert_tags_reaches_the_report(real_data, tmp_path):
    dataset = {"root": str(real_data("picalert-tags"))}
    workspace = Workspace.create(tmp_path, dataset, "picalert_tags", {"mlp": {}, "strategy_1": {}})
    with workspace.params() as params:
        params["seeds"] = [789]
    workspace.run("snakemake --cores 2")
    assert workspace.metrics("picalert_tags")["mlp"]["balanced_accuracy"] >= 85
    assert (
        len(
            storage.read_about(tmp_path / "data/features/picalert_tags/features.parquet")[
                "vocabulary"
            ]["objects"]
        )
        == 80
    )


def test_the_provenance_counts_edits_but_not_the_runs_own_outputs(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    monkeypatch.chdir(tmp_path)
    workspace.run("git init --quiet")
    assert describe_commit() == "none"
    (workspace / "reports").mkdir()
    for name in ("params.yaml", "dvc.lock", "reports/index.html"):
        (workspace / name).write_text("first")
    workspace.commit()
    commit = workspace.run("git rev-parse HEAD")[:12]
    (workspace / "reports/index.html").unlink()
    (workspace / "dvc.lock").write_text("second")
    assert describe_commit() == commit
    (workspace / "params.yaml").write_text("second")
    assert describe_commit() == f"{commit} with uncommitted changes"
