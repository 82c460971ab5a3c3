"""Photos that are altered as they are decoded, and the frozen models that judge them."""

import io

import numpy as np
import pytest
from PIL import Image
from workspace import Workspace, squares

from privlens import PrivlensError
from privlens.images.altering import read_altered
from privlens.report import comparison_findings
from privlens.report.comparison_writing import write_comparison
from privlens.settings.datasets import Alteration


@pytest.fixture
def photo(tmp_path):
    pixels = np.random.default_rng(0).integers(80, 170, (90, 120, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    return tmp_path / "a.png", pixels.astype(float)


def test_each_alteration_does_what_it_says_and_boxes_keep_the_originals_pixels(photo):
    path, pixels = photo

    def read(**how):
        altered = read_altered(path, Alteration(**how))
        assert altered.size == (120, 90)
        return np.asarray(altered.image, float)

    assert np.abs(read(brightness=0.5) - pixels / 2).max() <= 1
    assert (read(noise=10) - pixels).std() == pytest.approx(10, rel=0.03)
    assert (read(noise=10) == read(noise=10)).all()
    assert read(blur=2).std() < pixels.std() / 5
    assert read(longer_side=40).shape == (30, 40, 3) and (read(longer_side=500) == pixels).all()
    Image.open(path).save(stream := io.BytesIO(), "JPEG", quality=20)
    assert (read(jpeg_quality=20) == np.asarray(Image.open(stream))).all()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"like": "mine", "alter": {"jpeg": 20}}, "jpeg"),
        ({"like": "mine", "alter": {}}, "give one of"),
        ({"like": "mine", "alter": {"blur": 1}, "detections": "d.csv"}, "needs photos"),
        ({"manifest": "m.csv", "alter": {"blur": 1}}, "frozen: false"),
        ({"like": "mine", "frozen": True, "folds": 3}, "keeps the splits of mine"),
    ],
)
def test_wrong_entries_are_refused(tmp_path, entry, message):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    with workspace.params() as params:
        params["datasets"]["other"] = entry
    with pytest.raises(PrivlensError, match=message), workspace.inside("other"):
        pass


@pytest.mark.slow
def test_from_altered_photos_to_score_against_strength(tmp_path, yolo_weights):
    models = {"mlp": {"learning_rate": 0.03, "max_epochs": 40}, "strategy_2": {}}
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv", "folds": 3}, models=models)
    workspace.use_tiny_yolo(yolo_weights)
    rows = ["id,label,path"]
    for number in range(150):
        data, label = squares(number)
        (workspace / f"{number}.png").write_bytes(data)
        rows.append(f"p{number},{label},{number}.png")
    (workspace / "m.csv").write_text("\n".join(rows))
    workspace.make()
    with workspace.params() as params:
        for name, brightness in {"black": 0, "same": 1}.items():
            params["datasets"][name] = {"like": "mine", "alter": {"brightness": brightness}}
        params["comparisons"] = {"light": ["mine", "black", "same"]}
    assert workspace.stale("explain") == set()
    with workspace.params() as params:
        params["comparison"] = "light"
    study = workspace.compared()

    mlp = study.scores.query("model == 'mlp'").set_index("dataset")
    assert (mlp.flipped["same"], mlp.same_reason["same"], mlp.difference["same"]) == (0, 100, 0)
    assert mlp.photos_scored.tolist() == [150] * 3 and mlp.against_reference["black"] == "worse"
    ours, theirs = (study.results[name].runs["mlp"][0] for name in ("same", "mine"))
    np.testing.assert_allclose(ours.probability, theirs.probability, atol=1e-6)
    np.testing.assert_allclose(ours.shapley.score, theirs.shapley.score, atol=1e-5)
    assert len(list(tmp_path.rglob("*.png"))) == 150 and not list(tmp_path.rglob("*.jpg"))
    assert list(study.series["brightness"])[-1] == "black"
    assert comparison_findings.how_it_differs(study, "black") == (
        "It is like mine, but brightness is 0. It uses the models that were trained on mine."
    )
    assert "strength.pdf" in {path.name for path in write_comparison(study, tmp_path / "out")}
