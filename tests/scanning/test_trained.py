"""`privlens scan --model`, with models that the pipeline has trained."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from everyday import written
from PIL import Image
from tiny_yolo import draw
from workspace import Workspace, squares

import privlens
from privlens.core.storage import read_about, read_table, write_table
from privlens.features.feature_set import FeatureSet
from privlens.models.training import train
from privlens.scanning.trained.inputs import ModelFinder
from privlens.settings.models import LinearSettings

CARD = "4111 1111 1111 1111"
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("trained")]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, yolo_weights):
    """A folder dataset taken through detection, concepts and text to six kinds of model."""
    models = {
        "logistic": {},
        "with_concepts": {"kind": "logistic", "inputs": "objects_and_concepts"},
        "with_text": {"kind": "logistic", "inputs": "objects_concepts_and_text"},
        "strategy_2": {},
        "strategy_3": {},
        "probe": {},
    }
    workspace = Workspace.create(
        tmp_path_factory.mktemp("trained"), {"folder": "album"}, models=models
    )
    workspace.use_tiny_yolo(yolo_weights)
    for number in range(14):
        body, label = squares(number)
        (folder := workspace / f"album/{('public', 'private')[label]}").mkdir(
            parents=True, exist_ok=True
        )
        (folder / f"{number}.png").write_bytes(body)
    written(CARD, (330, 96), (10, 30)).save(workspace / "album/private/card.png")
    (workspace / "album/public/broken.png").write_text("not a photo")
    (workspace / "concepts.yaml").write_text(
        "concepts: {red square: {role: sensitive, prompts: [a red square]}}\n"
        "background: [plain grey]"
    )
    with workspace.params() as params:
        params["inference"]["precision"] = "float32"
        params["concepts"]["vocabulary"] = "concepts.yaml"
    workspace.make("report")
    return workspace


def test_an_unreadable_photo_is_left_out_not_taken_as_empty(trained):
    assert "public/broken.png" not in set(
        pd.read_parquet(trained / "reports/mine/predictions.parquet").id
    )
    assert "| public | unreadable | 1 |" in (trained / "reports/mine/table1.md").read_text()


def test_text_is_a_feature_of_which_only_kinds_and_places_are_stored(trained):
    features = privlens.load_features("mine", workspace=trained.folder)
    assert list(features.index[features["card number (read) count"] > 0]) == ["private/card.png"]
    read = pd.read_parquet(trained / "data/detect/mine/text/read.parquet")
    assert {*read.select_dtypes(exclude="number").stack()} - {*features.index} == {
        "card number",
        "text",
    }
    model = trained / "data/train/mine/with_text/fixed"
    (result,) = privlens.scan(trained / "album/private/card.png", model=model)
    stored = pd.read_parquet(model / "predictions.parquet").set_index("id").probability
    assert (result.verdict == "private") == (stored["private/card.png"] > 0.5)


@pytest.mark.parametrize("row", ["logistic", "with_concepts", "probe"])
def test_a_trained_model_gives_the_pipelines_verdicts_from_any_folder(trained, row):
    table = pd.read_parquet(trained / "reports/mine/predictions.parquet").query("model == @row")
    table = table.groupby("prediction").head(1 if row == "with_concepts" else 3)
    results = list(
        privlens.scan(
            [trained / f"album/{photo}" for photo in table.id],
            model=trained / f"data/train/mine/{row}/fixed",
        )
    )
    assert [result.verdict == "private" for result in results] == (table.prediction == 1).tolist()
    reasons = " ".join(reason for result in results for reason in result.reasons)
    assert ("no readable reasons" if row == "probe" else " towards p") in reasons


def test_the_report_obscures_what_was_read_and_names_no_file_outside_with_photos(trained):
    obscured = trained.analysed()[0].obscured
    assert "private/card.png" in set(obscured.id)
    shared, own = (trained / f"reports/mine/{folder}index.html" for folder in ("", "with-photos/"))
    assert '"private/' in own.read_text() and '"private/' not in shared.read_text()
    assert (own.stat().st_mode & 0o777, own.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_scanner_takes_paths_and_images_and_loads_its_networks_once(
    trained, tmp_path, monkeypatch
):
    draw(["dog"], 1)[0].save(dog := tmp_path / "dog.png")
    model = trained / "data/train/mine/strategy_2/fixed"
    scanner = privlens.Scanner(str(model))
    assert next(privlens.scan(tmp_path, model=model)).verdict == "public"
    monkeypatch.setattr(ModelFinder, "__init__", None)
    assert next(privlens.scan(tmp_path, model=model)).verdict == "public"
    table = pd.DataFrame(scanner.scan([draw(["person"], 1)[0], tmp_path, Image.open(dog)]))
    assert table.verdict.tolist() == ["private", "public", "public"]
    assert table.path.tolist() == ["", str(dog), str(dog)]


def test_a_detector_that_has_changed_since_training_is_refused(trained, tmp_path):
    workspace = trained.copy(tmp_path / "copy")
    weights = torch.load(workspace / "tiny.pt", weights_only=False)
    torch.save(weights | {"epoch": 2}, workspace / "tiny.pt")
    with pytest.raises(privlens.PrivlensError, match="weights have changed since it was trained"):
        privlens.Scanner(workspace / "data/train/mine/logistic/fixed")


def test_a_changed_vocabulary_opens_no_photo(trained, tmp_path):
    workspace = trained.copy(tmp_path / "copy")
    for folder in ("album", ".snakemake"):  # as in a clone, which has never had the photos
        shutil.rmtree(workspace / folder)
    vocabulary = workspace / "concepts.yaml"
    vocabulary.write_text(vocabulary.read_text().replace("red square: ", "redness: "))
    assert workspace.make("features") == {"concepts", "features"}
    features = pd.read_parquet(workspace / "data/features/mine/features.parquet")
    red, people = (set(features.id[features.category == name]) for name in ("redness", "person"))
    assert people and people <= red


def test_a_row_leaves_out_only_the_photos_that_it_lacks_its_inputs_for(trained, tmp_path):
    workspace = trained.copy(tmp_path / "copy")
    with workspace.inside():  # as if a photo had vanished between detecting and reading
        photos = read_table(path := Path("data/features/mine/photos.parquet"))
        private = photos[(photos.split == "train") & (photos.label == 1)].id.iloc[0]
        write_table(path, photos.assign(lacks_text=photos.id == private), **read_about(path))
    data = FeatureSet.read(workspace / path.with_name("features.parquet"))
    (row,) = data.rows_of(pd.Series([private]))
    for inputs, is_used in (("objects_and_concepts", True), ("objects_concepts_and_text", False)):
        (fit,) = train(data, LinearSettings(kind="logistic", inputs=inputs)).fits
        assert (row in fit.photos) == is_used == (data.left_out(inputs)[row] == "")
