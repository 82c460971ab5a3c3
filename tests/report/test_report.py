"""The report of a made-up dataset whose rule is planted on an object with a hostile name."""

import base64
import io
import random
import warnings
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from browser import opened
from matplotlib import font_manager
from PIL import Image
from workspace import Workspace

from privlens import PrivlensError, evaluate
from privlens.core import storage
from privlens.images.photos import Photo
from privlens.images.thumbnails import thumbnail
from privlens.report.analysis import behaviour
from privlens.report.figures import style
from privlens.report.figures.pictures import Picture
from privlens.report.tables.table1 import escape_latex

PLANTED = "</script><script>alert(1)</script>$^"
HOSTILE_ID = "<img src=x onerror=alert(2)>"
MODELS = {
    "ga_mlp": {"learning_rate": 0.01, "max_epochs": 60},
    "gpa_corrected": {"max_epochs": 2},
    "logistic": {},
    "strategy_2": {},
}
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    dataset = {"manifest": "manifest.csv", "detections": "detections.csv", "missing": "empty"}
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
    workspace.printed = workspace.run("snakemake --cores 2")
    return workspace


def tidy(workspace, name):
    return pd.read_parquet(workspace / f"reports/mine/{name}.parquet")


def test_table_1(workspace):
    table = pd.read_csv(workspace / "reports/mine/table1.csv", index_col="model", na_filter=False)
    assert table.collapsed.tolist() == ["", "collapsed to public", "", ""]
    assert table.against_strategy_2.tolist() == ["better", "not distinguishable", "better", ""]
    assert table.seeds.tolist() == [2, 2, 0, 0]
    assert table.roc_auc["gpa_corrected"] == 50
    assert "Corrected GPA* & " in (workspace / "reports/mine/table1.tex").read_text()


def test_evaluate_gives_the_reports_figures(workspace):
    predictions = tidy(workspace, "predictions").query("model == 'logistic' and split == 'test'")
    predictions[["id", "prediction"]].to_csv(workspace / "p.csv", index=False)
    result = evaluate(workspace / "manifest.csv", workspace / "p.csv")
    assert [result.pop(count) for count in ("scored", "missing", "counted_wrong")] == [100, 0, 0]
    assert len(result) == 8 and set(result.items()) <= workspace.metrics()["logistic"].items()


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


def test_the_twin_with_photos_warns_once_its_report_is_another_and_then_goes(workspace, tmp_path):
    workspace = workspace.copy(tmp_path / "copy")
    twin = workspace / "reports/mine/with-photos/index.html"
    with opened(twin) as page:
        assert not page.get_by_text("This page may be out of date").is_visible()
    for name in ("index.html", "details/current.css"):
        (workspace / "reports/mine" / name).write_text("/* as `dvc checkout` would leave it */")
    with opened(twin) as page:
        assert page.get_by_text("This page may be out of date").is_visible()
    workspace.make("dataset", force=["list_photos"])
    assert not twin.exists()


@pytest.fixture
def page(workspace):
    with opened(workspace / "reports/mine/with-photos/index.html") as page:
        yield page


def ids(page):
    return page.locator(".card .id").all_inner_texts()


def test_the_page_names_the_planted_object_first_and_shows_names_as_text(page):
    assert page.locator("#findings li").first.inner_text().startswith(f"“{PLANTED}” decides most")
    assert page.locator("#objects .name").first.inner_text() == PLANTED
    assert ids(page)[0] == HOSTILE_ID
    cards = page.locator("#cards").inner_text()
    # A sign is put into words, and so is the lack of any reason.
    assert (
        f"Called private mainly for “{PLANTED}”" in cards and "nothing in it has an effect" in cards
    )
    assert f"Public if one {PLANTED} were gone" in cards
    assert "sampled" not in cards
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert "captum" in page.locator("#provenance").inner_text()


def test_the_gallerys_filters(workspace, page):
    rows = tidy(workspace, "predictions").query("model == 'strategy_2' and split == 'test'")
    wrong = set(rows.id[(rows.prediction == 1) & (rows.label == 0)])
    with_dog = set(pd.read_csv(workspace / "detections.csv").query("category == 'dog'").id)
    assert wrong > wrong & with_dog > set()
    assert page.locator(".card").count() == 24
    page.click("#more")
    assert page.locator(".card").count() == 48
    assert page.evaluate("document.activeElement.textContent") == ids(page)[24]
    page.select_option("[name=model]", "strategy_2")
    page.select_option("[name=outcome]", "wrongly private")
    assert page.locator("#count").inner_text().startswith(f"{len(wrong)} of 100 photos match")
    page.select_option("[name=category]", "dog")
    assert set(ids(page)) == wrong & with_dog
    # The person fills the left half of each photo of noise.
    url = page.locator(".card img").first.get_attribute("src")
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    detail = np.abs(np.diff(np.asarray(image.convert("L"), float), axis=0))
    assert detail[:, :35].mean() < 0.15 * detail[:, 45:].mean()


def test_a_view_has_an_address_and_survives_back_and_reload(page):
    everything = ids(page)
    page.select_option("[name=model]", "strategy_2")
    page.select_option("[name=outcome]", "wrongly public")
    chosen = page.locator("#cards").inner_text()
    page.click("nav >> text=Terms")
    for leave_and_return in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        leave_and_return()
        assert page.input_value("[name=outcome]") == "wrongly public"
        assert page.locator("#cards").inner_text() == chosen
    page.go_back()
    page.go_back()
    assert (page.input_value("[name=outcome]"), ids(page)) == ("", everything)


def test_links_keep_the_place_and_the_focus_and_say_what_they_lack(page):
    page.select_option("[name=model]", "logistic")
    page.focus("nav >> text=Terms")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "terms"
    link = page.locator(".card .id").nth(5)
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    page.mouse.move(5, 5)
    page.mouse.wheel(0, 600)
    page.go_back()
    page.wait_for_selector("#photo", state="hidden")
    assert page.evaluate("[scrollY, document.activeElement.textContent]") == [place, ids(page)[5]]
    page.emulate_media(media="print")
    assert page.locator(".card .verdict").first.inner_text().startswith("Logistic regression: ")
    page.goto(page.url.partition("#")[0] + "#gallery?model=none&photo=gone")
    assert page.inner_text("#unknown") == (
        "This page has no model “none” and no photo “gone”, so that part of the address is ignored."
    )


def test_a_photo_can_be_found_opened_and_seen_under_two_models(workspace, page):
    page.fill("[name=search]", "P04")
    assert ids(page) == ["p040", "p044", "p048"]
    page.click("text=p044")
    page.reload()
    assert page.inner_text("dialog[open] h3") == "p044"
    assert page.locator("dialog .verdict").count() == len(MODELS)
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "photo=" not in url)
    page.fill("[name=search]", "")
    page.select_option("[name=other]", "strategy_2")
    page.select_option("[name=outcome]", "disagree")
    rows = tidy(workspace, "predictions").query("split == 'test'").drop_duplicates(["model", "id"])
    verdicts = rows.pivot(index="id", columns="model", values="prediction")
    assert page.inner_text("#count").startswith(
        f"{(verdicts.ga_mlp != verdicts.strategy_2).sum()} of"
    )
    assert page.locator(".card").first.locator(".verdict").count() == 2


@pytest.mark.parametrize("model", MODELS)
def test_every_card_adds_up_to_its_verdict(page, model):
    page.goto(f"{page.url}#gallery?model={model}&shown=100")
    cards = page.eval_on_selector_all(
        ".card",
        "(cards, parts) => cards.map(c => [...c.querySelectorAll(parts)].map(e => e.textContent))",
        ".outcome, .reason, .value",
    )
    assert len(cards) == 100
    for outcome, reason, *values in cards:
        *steps, result = (float(value.replace("−", "-").rstrip("%")) for value in values)
        verdict = outcome.split()[1]
        assert sum(steps) == pytest.approx(result, abs=1e-6) and reason.startswith(
            f"Called {verdict}"
        )
        assert result >= 50 if verdict == "private" else result <= 50


def test_a_rule_gives_a_crowd_as_its_reason(page):
    page.evaluate("data.photos[0].objects = [[data.categories.indexOf('person'), 4, 0.9]]")
    page.evaluate("data.models.find(model => model.name === 'strategy_2').private[0] = 0")
    page.select_option("[name=model]", "strategy_2")
    assert "4 people: the rule takes three or more for a crowd" in page.inner_text(".reason")


def test_the_page_explains_its_terms_and_marks_the_highest_row_and_the_rule(workspace, page):
    best = max(workspace.metrics().values(), key=lambda row: row["balanced_accuracy"])
    assert f"{best['balanced_accuracy']:.2f}" in page.locator("#table .highest").first.inner_text()
    assert "Strategy 2" in page.inner_text("#table tr:has(.tag:text-is('the rule')) th")
    assert "2 of 3 models beat the rule" in page.inner_text("#findings")
    terms = page.inner_text("#terms")
    assert all(word in terms for word in ("Collapsed", "confidence", "percentage points", *MODELS))
    # A model whose cards show no effect has no share either.
    cells = page.locator("#decides tr:has-text('Corrected GPA') td").all_inner_texts()
    assert cells[:3] == ["none has an effect", "", ""]
    places = page.eval_on_selector_all("#models .dot", "dots => dots.map(dot => dot.offsetLeft)")
    assert places == sorted(places, reverse=True) and len(places) == len(MODELS)


@pytest.mark.parametrize("name", ["index.html", "with-photos/index.html"])
def test_every_file_is_linked_and_every_chart_is_a_file(workspace, name):
    report = workspace / "reports/mine"
    with opened(report / name) as page:
        links = page.eval_on_selector_all(
            "a:not([href^='#'])", "links => links.map(a => a.pathname)"
        )
        figures = page.locator("figure").count()
        assert figures == page.locator("figure:has(a:text('PDF'))").count() == 7
    linked = {Path(unquote(link)).relative_to(report) for link in links}
    assert all((report / path).is_file() for path in linked)
    every = {path.name for path in report.rglob("[!.]*.*")} - {"receipt.json", "index.html"}
    assert every - {"current.css"} <= {path.name for path in linked}


def test_on_a_phone_in_the_dark_and_on_paper(page):
    def measure(selector, what):
        return page.eval_on_selector(selector, f"element => {what}")

    page.set_viewport_size({"width": 360, "height": 700})
    assert measure("html", "element.scrollWidth") == 360
    measure("#table .wide", "element.scrollLeft = 999")
    assert 0 <= measure("#table tbody th", "element.getBoundingClientRect().left") < 30
    assert measure(".figure2 img", "element.width") > 700
    page.emulate_media(color_scheme="dark")
    assert measure("body", "getComputedStyle(element).backgroundColor") == "rgb(21, 24, 30)"
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert measure("#table table", "element.getBoundingClientRect().right") <= 700


def test_labels_on_a_picture_do_not_overprint():
    boxes = [(name, 0.1, 0.1, 0.5, 0.5) for name in ("boat", "person", "person", "dog", "cat")]
    labels = Picture(Image.new("RGB", (200, 100)), boxes).labels()
    assert [text for text, *_ in labels] == ["boat", "person", "dog"]
    assert np.diff(sorted(top for *_, top in labels)).min() >= 0.16 - 1e-9


def test_figures_fit_a_paper_and_the_latex_table_is_ready_for_one(workspace):
    report = workspace / "reports/mine"
    for name, inches in (("figure2", 6.875), ("figure3", 6.875), ("details/models", 3.25)):
        assert Image.open(report / f"{name}.png").width == 200 * inches
    latex = (report / "table1.tex").read_text()
    best = max(row["balanced_accuracy"] for row in workspace.metrics().values())
    assert r"\label{tab:mine}" in latex and rf"\textbf{{{best:.2f}}}" in latex


def test_the_terminal_tells_each_stage_then_the_table_the_finding_and_the_page(workspace):
    lines = workspace.printed.splitlines()
    assert len(lines) <= 40 and lines[-1] == "Open reports/mine/with-photos/index.html"
    for words in ("Building features", "Training (6 jobs)", "Balanced accuracy", "decides most"):
        assert words in workspace.printed


def shows_photos(folder):
    in_figure = b"/Subtype /Image" in (folder / "figure2.pdf").read_bytes()
    assert in_figure == ('"image":' in (folder / "index.html").read_text())
    return in_figure


def test_photos_are_shown_only_outside_git_unless_a_setting_says_otherwise(workspace, tmp_path):
    workspace = workspace.copy(tmp_path / "copy")
    report = workspace / "reports/mine"
    assert (shows_photos(report), shows_photos(report / "with-photos")) == (False, True)
    with workspace.params() as params:  # one row is quicker to draw
        params["models"] = {"logistic": {}}
    for settings, expected in ({"share_photos": True}, True), ({"photos": False}, False):
        with workspace.params() as params:
            params["report"].update(settings)
        assert workspace.make("report") == {"report"}
        assert shows_photos(report) == expected
        assert not (report / "with-photos/index.html").exists()


def test_evaluate_reads_the_reports_own_predictions(workspace):
    files = workspace / "manifest.csv", workspace / "reports/mine/predictions.parquet"
    with pytest.raises(PrivlensError, match=r"several models\. Name one with --model: ga_mlp, "):
        evaluate(*files)
    score = evaluate(*files, model="ga_mlp")["balanced_accuracy"]
    assert score == workspace.metrics()["ga_mlp"]["balanced_accuracy"]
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
    photo = Photo(Image.effect_noise((70, 70), 80).convert("RGB"), (70, 70))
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
    assert behaviour.pointing(results, ["m"]).loc["m"].tolist() == [2, 50, 25]


def test_latex_stays_text():
    assert escape_latex(r"\input{a_b} 5% & $") == r"\textbackslash{}input\{a\_b\} 5\% \& \$"


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "LATER_VERSIONS", {"features": 99})
        storage.write_table(tmp_path / "features.parquet", pd.DataFrame({"id": ["a"]}))
    with pytest.raises(PrivlensError, match="format version 99; upgrade"):
        storage.read_table(tmp_path / "features.parquet")


def test_picalert_tags_reaches_the_features(real_data, tmp_path):
    dataset = {"root": str(real_data("picalert-tags"))}
    Workspace.create(tmp_path, dataset, "picalert_tags").make("features")
    about = storage.read_about(tmp_path / "data/features/picalert_tags/features.parquet")
    assert len(about["vocabulary"]["objects"]) == 80
