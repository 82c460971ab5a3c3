"""The pages in a browser: history, focus, print, a phone, and what they say of their limits.
The data are made up: a tag-like "tie" and a crowd decide, and ids are names of files."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import opened
from PIL import Image
from workspace import Workspace

from privlens.report.figures import charts
from privlens.report.figures.goes_by import goes_by

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("navigation")]
MODELS = {
    "mlp": {"learning_rate": 0.02, "max_epochs": 100, "batch_size": 20},
    "boosted_trees": {"vary": {"depth": [1, 3], "trees": [5, 40]}},
    "box_net": {"max_epochs": 5},
    "gpa_corrected": {},
    "all_public": {},
    "strategy_2": {},
}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    dataset = {"manifest": "m.csv", "detections": "d.csv", "missing": "empty", "folds": 2}
    workspace = Workspace.create(tmp_path_factory.mktemp("pages"), dataset, models=MODELS)
    random, photos, boxes = np.random.default_rng(0), [], []
    for number in range(240):
        people, others = random.choice([0, 1, 2, 4]), random.random(3) < 0.5
        things = ["person"] * people + [*np.array(["tie", "dog", "cup"])[others]]
        Image.effect_noise((40, 30), 80).save(workspace / (name := f"anna-{number}.png"))
        photos.append((name, int((people in (1, 2)) == (random.random() > 0.15)), name))
        boxes += [(name, thing, 0.9, *random.integers(1, 15, 4)) for thing in things]
    pd.DataFrame(photos, columns=["id", "label", "path"]).to_csv(workspace / "m.csv", index=False)
    columns = ["id", "category", "confidence", "left", "top", "width", "height"]
    pd.DataFrame(boxes, columns=columns).to_csv(workspace / "d.csv", index=False)
    with workspace.params() as params:
        params["datasets"]["blind"] = {"like": "mine", "confidence": 0.95, "frozen": True}
        params.update(comparisons={"both": ["mine", "blind"]}, comparison="both")
        params["explain"].update(explainers=[], checked_photos=5)
        params["report"]["gallery_photos"] = 100
    workspace.run("snakemake --cores 2")
    return workspace


@pytest.fixture
def page(workspace):
    with opened(workspace / "reports/mine/with-photos/index.html") as page:
        yield page


def closed(page):
    page.wait_for_url(lambda url: "photo=" not in url)
    page.wait_for_selector("#photo", state="hidden")


def test_back_leads_to_the_view_before_however_many_photos_were_opened(page):
    page.select_option("[name=outcome]", "rightly public")
    for number, close in enumerate(["Escape", "Enter", "Escape"]):
        page.locator(".card .id").nth(number).press("Enter")
        assert page.evaluate("document.activeElement.textContent") == "Close"
        page.keyboard.press(close)
        closed(page)
    page.go_back()
    assert page.input_value("[name=outcome]") == ""


def test_a_search_is_one_step_after_the_filter(page):
    page.select_option("[name=outcome]", "rightly public")
    page.locator("[name=search]").press_sequentially("dog")
    page.go_back()
    assert [page.input_value(f"[name={n}]") for n in ("outcome", "search")] == [
        "rightly public",
        "",
    ]


def test_one_link_to_a_photo_works_on_both_pages_and_closing_it_leads_to_the_list(workspace):
    with opened(workspace / "reports/mine/with-photos/index.html") as page:
        link = page.locator(".card .id").nth(3).get_attribute("href")
        found = page.locator(".card .verdict").nth(3).inner_text()
    assert "anna" not in link
    for name in ("index.html", "with-photos/index.html"):
        with opened((workspace / "reports/mine" / name).as_uri()) as page:
            page.goto(page.url + link)
            page.reload()
            assert page.evaluate("photo.contains(document.activeElement)")
            assert found.splitlines()[-1] in page.locator("dialog .verdict").first.inner_text()
            page.keyboard.press("Escape")
            closed(page)
            assert page.evaluate("document.activeElement.getAttribute('href')") == link
            assert 0 < page.evaluate("document.activeElement.getBoundingClientRect().top") < 720


def test_counts_are_true_and_a_sample_says_so_with_the_errors_first(workspace, page):
    rows = pd.read_parquet(workspace / "reports/mine/predictions.parquet").query("model == 'mlp'")
    errors = (rows.prediction != rows.label).sum()
    assert f"only 100 of the 240 test photos: all {errors} that MLP" in page.inner_text("#sample")
    assert page.inner_text("#count") == "100 photos, of which 24 are shown"
    shown = 0
    for outcome in ("wrongly private", "wrongly public"):
        page.select_option("[name=outcome]", outcome)
        shown += int(page.inner_text("#count").split()[0])
    assert shown == errors


def test_a_filter_that_matches_nothing_or_names_what_is_not_there_says_why(page):
    page.select_option("[name=category]", "dog")
    page.fill("[name=search]", "zebra")
    assert page.inner_text("#unknown") == (
        "No photo on this page shows “dog” and has “zebra” in its id or a category."
    )
    page.goto(page.url.partition("#")[0] + "#gallery?category=zebra&outcome=odd")
    assert page.inner_text("#unknown").startswith("This page has no outcome “odd” and no category")


@pytest.mark.parametrize("model", ["mlp", "boosted_trees", "box_net"])
def test_every_card_names_its_largest_effect_in_its_direction_and_what_would_flip_it(page, model):
    page.goto(f"{page.url}#gallery?model={model}&shown=100")
    cards = page.eval_on_selector_all(
        ".card",
        """cards => cards.map(card => [".reason", ".name", ".value", ".verdict .quiet"]
            .map(part => [...card.querySelectorAll(part)].map(each => each.textContent)))""",
    )
    for (reason,), names, values, (change,) in cards:
        assert re.match(r"(Public|Private) if .* were|No (removal|small change)", change)
        steps = [float(value.replace("−", "-")) for value in values[1:-1]]
        if any(steps):
            largest = [n for n, step in enumerate(steps) if abs(step) == max(map(abs, steps))]
            assert any(names[1 + n].replace("all others", "many small") in reason for n in largest)
            if len(largest) == 1 and (said := re.search(r"is towards (\w+)", reason)):
                assert said[1] == ("private" if steps[largest[0]] > 0 else "public")


def test_a_rules_card_always_has_a_row_for_people(page):
    page.goto(f"{page.url}#gallery?model=strategy_2&shown=100")
    rows = page.locator(".card .steps .name").all_inner_texts()
    assert sum(row.startswith("person (") for row in rows) == 100


def test_an_open_photo_is_printed_once(page):
    page.locator(".card .id").first.click()
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(photo).position") == "absolute"
    assert not page.locator("#cards").is_visible() and page.locator("#photo .verdict").count() == 5


def test_on_a_phone(workspace):
    with opened(workspace / "reports/mine/index.html", **PHONE) as page:
        against = page.locator("#table th:has-text('Against')").bounding_box()
        assert against["x"] + against["width"] <= 360
        links = page.locator("nav a, .file, .card .id").all()
        assert min(link.bounding_box()["height"] for link in links if link.is_visible()) >= 24
        page.locator(".card .id").first.tap()
        page.evaluate("photo.scrollTop = photo.scrollHeight")
        assert 0 <= page.locator("dialog button").bounding_box()["y"] < 100
    with opened(workspace / "reports/both/index.html", **PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_words_claim_no_more_than_there_is(workspace, page):
    table = pd.read_csv(workspace / "reports/mine/table1.csv", index_col="model")
    same = table.filter(regex="^(balanced_accuracy_(low|high)|difference|worst_group)")
    assert same.loc["gpa_corrected"].tolist() == same.loc["all_public"].tolist()
    areas = ["roc_auc", "roc_auc_low", "roc_auc_high", "val_roc_auc"]
    assert table.loc["all_public", areas].tolist() == [50] * 4
    text = page.inner_text("main")
    assert "and seeds" not in text and "over seeds" not in text  # there is one
    tags = set(page.locator("#table .tag").all_inner_texts())
    assert {"highest", "on a par"} <= tags and "best" not in tags
    assert "That cannot be told from" in text and "so their order may differ" in text.lower()
    terms = page.locator("#terms dt").all_inner_texts()
    assert {"Shapley value", "Holm's correction", "Class weights", "Share, or attribution"} < {
        *terms
    }
    assert page.input_value("[name=model]") == "mlp" and "to MLP" in page.inner_text("#objects h2")
    assert page.locator("#objects a:text('PDF')").count() == 1
    assert "of the dataset's 240 photos, in all splits together" in page.inner_text("header")


def test_a_comparison_explains_itself_and_agrees_with_its_datasets(workspace):
    with opened(workspace / "reports/both/index.html") as page:
        header, findings = page.inner_text("header"), page.inner_text("#findings")
        assert "Strategy 2 is the paper's rule" in header and "are 95% intervals" in header
        assert "It is like mine, but confidence is 0.95. It uses the models" in header
        assert "No model beats the rule “one or two people” in mine and blind" in findings
        assert "In blind, MLP does not beat chance" in page.inner_text("#differs")
        assert page.locator("figure.strength").count() == 1


def test_figures_have_no_idle_key_and_draw_a_grid_as_several_lines_with_intervals(workspace):
    study = workspace.compared()
    assert "blind" not in [text.get_text() for text in goes_by(study).legends[0].get_texts()]
    results, analysis, _ = workspace.analysed("mine")
    (axes,) = dict(charts.charts(results, analysis))["vary"].axes
    assert [len(line.get_xdata()) for line in axes.lines] == [2] * 4 and len(axes.collections) == 4
