"""Models that are given boxes, and `zero_shot`."""

import numpy as np
import pandas as pd
import pytest
import torch
from made_up_boxes import by_overlap, by_size, write_dataset
from workspace import Workspace

import privlens
from privlens.core.errors import PrivlensError
from privlens.features.boxes import box_matrix, box_table
from privlens.features.vocabulary import Vocabulary
from privlens.models import box_net
from privlens.models.adapted import unwrapped
from privlens.models.box_net import relations
from privlens.models.examples import Examples
from privlens.models.network import Network
from privlens.models.store import build
from privlens.report.page.gallery import gallery
from privlens.settings.models import BoxNetSettings, MlpSettings, ZeroShotSettings
from privlens.settings.vision import ConceptSettings

ROWS = {"mlp": {"max_epochs": 60}, "box_net": {}}
OWN_MODEL = """
import privlens

class LargePerson(privlens.Classifier):
    def probability(self, x):
        is_person = x[..., 0] == self.vocabulary.person_index + 1
        return (is_person & (x[..., 4] > 150 / 640)).any(1).float()
"""


def study(folder, scene, rows=ROWS):
    return Workspace.create(folder / "study", write_dataset(folder, scene), models=rows)


@pytest.fixture(scope="module")
def sizes(tmp_path_factory):
    rows = ROWS | {
        "without_size": {"kind": "box_net", "features": ["confidence"]},
        "own": {"kind": "own_model:LargePerson", "inputs": "boxes"},
    }
    workspace = study(tmp_path_factory.mktemp("sizes"), by_size, rows)
    (workspace / "own_model.py").write_text(OWN_MODEL)
    return workspace, *workspace.analysed()


def leading(results, row):
    """In each private test photo, the categories of the boxes from the highest score down."""
    boxes = results.runs[row][0].box_scores().sort_values("score", ascending=False)
    private = results.data.photos.id[results.labels == 1]
    return boxes[boxes.id.isin(private)].groupby("id").category.agg(list)


@pytest.mark.xdist_group("sizes")
class TestWhereSizeDecides:
    @pytest.fixture(autouse=True)
    def inside(self, sizes, monkeypatch):
        monkeypatch.chdir(sizes[0].folder)

    def test_only_models_that_see_the_size_of_people_pass_chance(self, sizes):
        _, _, analysis, words = sizes
        scores = analysis.table.balanced_accuracy
        assert scores.box_net > 90 and scores.own > 99
        assert scores[["mlp", "without_size"]].max() < 63
        assert "The size of 500 photos is unknown" in words

    def test_the_person_is_named_and_the_scores_add_up(self, sizes):
        _, results, *_ = sizes
        assert (leading(results, "box_net").str[0] == "person").mean() > 0.9
        for row in ("box_net", "own"):
            run, ids = results.runs[row][0], results.data.photos.id
            sums = run.box_scores().groupby("id").score.sum()[ids[results.test]]
            change = run.probability[results.test] - run.about["empty"][0]
            assert sums.to_numpy() == pytest.approx(change, abs=1e-5)

    def test_the_page_and_the_api_give_each_box_its_score(self, sizes):
        workspace, results, *_ = sizes
        stored = results.runs["box_net"][0].box_scores()
        first = stored[stored.id == stored.id.iloc[0]].set_index("category")
        (cards,) = (model for model in gallery(results)["models"] if model["name"] == "box_net")
        _, score, *edges = cards["scores"][0][0]
        strongest = first.loc[first.score.abs().idxmax()]
        assert cards["boxes"] and score == round(1000 * strongest.score)
        assert edges == pytest.approx(100 * strongest[["left", "top", "width", "height"]], abs=0.06)

        model = privlens.load_model(workspace / "data/train/mine/box_net/seed-1")
        features = privlens.load_features("mine", workspace=workspace.folder, boxes=True)
        probability = results.runs["box_net"][0].probability
        assert model.predict(features).probability.to_numpy() == pytest.approx(
            probability, abs=1e-4
        )
        explained = model.explain(features.loc[first.id[:1]]).set_index("category")
        assert explained.score.to_dict() == pytest.approx(first.score.to_dict(), abs=1e-4)
        assert len(model.plot(features.iloc[0]).axes[0].patches) == 2 * len(first)
        with pytest.raises(PrivlensError, match="boxes=True"):
            model.predict(features.drop(columns="boxes"))

    def test_its_weights_serve_a_dataset_that_numbers_its_categories_otherwise(
        self, sizes, tmp_path
    ):
        weights = str(sizes[0] / "data/train/mine/box_net/seed-1")
        other = study(
            tmp_path,
            by_size,
            {"theirs": {"kind": "trained", "weights": weights, "inputs": "boxes"}},
        )
        for name in ("labels.csv", "boxes.csv"):
            text = (tmp_path / name).read_text().replace("\np", "\nq")
            (tmp_path / name).write_text(text.replace(",cup,", ",a thing of its own,"))
        results, analysis, _ = other.analysed()
        assert results.data.vocabulary.objects != sizes[1].data.vocabulary.objects
        assert analysis.table.balanced_accuracy.theirs > 85


def test_where_overlap_decides_it_names_the_person_and_the_bed(tmp_path, monkeypatch):
    results, analysis, _ = study(tmp_path, by_overlap).analysed()
    monkeypatch.chdir(tmp_path / "study")
    assert analysis.table.balanced_accuracy.box_net > 90
    assert analysis.table.balanced_accuracy.mlp < 63
    assert (leading(results, "box_net").str[:2].map(set) == {"person", "bed"}).mean() > 0.9


def test_a_dataset_without_boxes_skips_the_row_and_says_why(tmp_path):
    workspace = study(tmp_path, by_size, {"strategy_1": {}, "box_net": {}})
    pd.read_csv(tmp_path / "boxes.csv").iloc[:, :3].to_csv(tmp_path / "boxes.csv", index=False)
    with workspace.params() as params:
        params["explain"]["on_pixels"] = 5
    words = workspace.analysed()[2]
    assert "Skipped, as the dataset has no boxes: box_net." in words
    assert "not tested on the pixels, as the dataset has no detector" in words


def test_neither_the_order_of_the_boxes_nor_empty_rows_nor_other_photos_matter():
    torch.manual_seed(0)
    model = build(BoxNetSettings(kind="box_net"), Vocabulary(["person", "bed", "dog"], "person"))
    for parameter in model.parameters():
        parameter.data.normal_(std=0.3)
    x = torch.cat([torch.randint(1, 4, (5, 7, 1)), torch.rand(5, 7, 5)], dim=2)
    shuffled = torch.cat([x, torch.zeros(5, 4, 6)], dim=1)[:, torch.randperm(11)]
    expected = model.predict(x)
    assert expected.std() > 0.01
    assert torch.allclose(model.predict(shuffled), expected, atol=1e-5)
    assert torch.allclose(model.predict(x[2:3]), expected[2:3], atol=1e-5)


def test_a_dropped_category_has_no_boxes():
    settings = BoxNetSettings(kind="box_net", drop=["bed"])
    x = torch.tensor([[[1, 0.9, 0.5, 0.5, 0.2, 0.2], [2, 0.8, 0.5, 0.5, 0.4, 0.4]]])
    seen = build(settings, Vocabulary(["person", "bed"], "person")).seen(x)
    assert seen[0, 0].equal(x[0, 0]) and not seen[0, 1].any()


def test_boxes_are_shares_of_their_own_photo_and_their_relations_are_right():
    photos = pd.DataFrame({"id": ["a", "b"], "photo_width": [200, 50], "photo_height": [100, 50]})
    rows = [("a", "dog", 0.5, 50, 0, 100, 50), ("a", "bed", 0.9, 100, 0, 100, 100)]
    boxes = pd.DataFrame(
        rows, columns=["id", "category", "confidence", "left", "top", "width", "height"]
    )
    matrix = box_matrix(boxes, photos, ["dog", "bed"])
    assert matrix[0] == pytest.approx(
        np.array([[2, 0.9, 0.75, 0.5, 0.5, 1], [1, 0.5, 0.5, 0.25, 0.5, 0.5]])
    )
    assert not matrix[1].any() and box_table(matrix, ["dog", "bed"]).left.tolist() == [0.5, 0.25]
    assert relations(*torch.tensor(matrix[0]).split(1))[0, :2].tolist() == [0.25, 0.5]


@pytest.mark.parametrize("given", [{"inputs": "boxes"}, {"features": ["size"]}])
def test_a_model_on_counts_is_refused_what_only_boxes_have(given):
    with pytest.raises(ValueError, match="given boxes"):
        MlpSettings(kind="mlp", **given)


def test_zero_shot_takes_the_nearer_side_however_many_prompts_each_has(monkeypatch):
    embeddings = {"a bed": [4.0, 0], "a field": [0, 4.0], "a meadow": [0, 4.0]}
    monkeypatch.setattr(
        "privlens.models.zero_shot.scaled_text_embeddings",
        lambda _, prompts: np.float32([embeddings[prompt] for prompt in prompts]),
    )
    settings = ZeroShotSettings(kind="zero_shot", private=["a bed"], public=["a field", "a meadow"])
    model = build(settings, Vocabulary([], "person"))
    model.embed_prompts(ConceptSettings())
    found = model.predict(torch.tensor([[1.0, 0], [0, 1], [0.7, 0.7]]))
    assert found.tolist() == pytest.approx([1 / (1 + np.exp(-4)), 1 / (1 + np.exp(4)), 0.5])


@pytest.mark.parametrize(("wrong", "share"), [(0, 1.0), (10, 0.25), (50, 0.0)])
def test_a_correction_is_scaled_down_as_far_as_it_is_too_sure(monkeypatch, wrong, share):
    """Its logits are ±8. If one label in ten disagrees, ±2.2 would be right."""

    def learn_to_count(model, *_):
        model.hidden.weight.data.zero_()
        model.hidden.bias.data.fill_(1)
        model.out.weight.data[0, 0], model.out.bias.data[0] = 80, -16
        return {}

    monkeypatch.setattr(Network, "fit", learn_to_count)
    boxes, has_three = torch.ones(100, 3, 6), torch.arange(100) % 2 == 1
    boxes[~has_three, 1:] = 0
    examples = Examples(boxes, (has_three ^ (torch.arange(100) < wrong)).long())
    model = build(BoxNetSettings(kind="box_net"), Vocabulary(["person"], "person"))
    assert model.fit(examples, examples) == {"share_of_the_correction": share}
    assert model.predict(boxes[:2]).logit().tolist() == pytest.approx(
        [-8 * share, 8 * share], abs=0.05
    )


@pytest.mark.parametrize("row", [{}, {"drop": ["dog"], "features": ["size"]}])
def test_many_boxes_are_explained_as_by_the_plain_network_and_in_bounded_parts(row, monkeypatch):
    torch.manual_seed(0)
    settings = BoxNetSettings(kind="box_net", **row)
    model = build(settings, Vocabulary(["person", "dog", "car"], "person")).requires_grad_(False)
    for tensor in (*unwrapped(model).parameters(), unwrapped(model).direct):
        tensor.copy_(0.3 * torch.randn_like(tensor))
    x = torch.cat([torch.randint(1, 4, (60, 100, 1)), 0.05 + 0.5 * torch.rand(60, 100, 5)], dim=2)
    keep = (torch.rand(60, 100) < torch.linspace(0, 0.3, 60)[:, None]).float()
    sizes, relations = [], box_net.relations
    monkeypatch.setattr(box_net, "relations", lambda *p: sizes.append(len(p[0])) or relations(*p))
    plain = model.predict(x[0] * keep[..., None])
    assert plain.std() > 0.02
    torch.testing.assert_close(model.probability_of_parts(x[0], keep), plain, atol=1e-4, rtol=0)
    model.predict(x)
    assert max(sizes) <= box_net.MAX_PAIRS < sum(sizes)
