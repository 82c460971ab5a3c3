"""The words of the open vocabulary, and its boxes against Transformers' own."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import torch
from torchvision.ops import nms

from privlens.core.errors import PrivlensError
from privlens.features.building import with_concepts
from privlens.features.vocabulary import Vocabulary, kind_of_feature
from privlens.images.photos import read_photo
from privlens.settings.vision import OWL_VIT_REVISION, OpenVocabularySettings
from privlens.vision.detectors.open_vocabulary import OpenVocabularyDetector
from privlens.vision.owl.boxes import distinct
from privlens.vision.owl.words import word_embeddings
from privlens.vision.placement import Placement
from privlens.vision.weights import hub_folder


def settings(**given):
    return OpenVocabularySettings.model_validate({"kind": "open_vocabulary", **given})


@pytest.mark.parametrize(
    "data",
    [
        "human face\ncafé sign\n".encode(),
        '\ufeffWord\r\n\r\n human  face ;;\r\n"café sign";;\r\n'.encode(),
        "# mine\n- human face\n- café sign".encode("utf-16"),
        "human face, café sign".encode("cp1252"),
    ],
)
def test_a_file_of_words_is_read_as_people_save_it(tmp_path, data):
    (tmp_path / "words.txt").write_bytes(data)
    listed = settings(words=str(tmp_path / "words.txt")).with_words_listed()
    assert listed.model_dump()["words"] == ["human face", "café sign"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no words"),
        (["face", "Face "], "'Face' is repeated"),
        ([f"thing {n}" for n in range(1001)], "the limit is 1,000"),
        (["x" * 81], "longer than 80"),
    ],
)
def test_an_empty_repeated_or_overlong_list_is_refused(tmp_path, words, cause):
    with pytest.raises(ValueError, match=cause):
        settings(words=words)
    (tmp_path / "words.txt").write_text("\n".join(words))
    with pytest.raises(PrivlensError, match=f"words.txt: .*{cause}"):
        settings(words=str(tmp_path / "words.txt")).with_words_listed()


def test_the_defaults_are_pinned_and_know_people():
    assert settings().revision == OWL_VIT_REVISION and settings(weights="x/y").revision == "main"
    assert {"person", "license plate", "passport"} < set(settings().with_words_listed().words)


def test_a_word_may_also_be_a_concept():
    objects = pd.DataFrame(
        [("a", "child", 2, 0.3)], columns=["id", "category", "count", "confidence"]
    )
    scored = pd.DataFrame({"id": ["a"], "scores": [np.array([0.9])]})
    features, vocabulary = with_concepts(
        objects, Vocabulary(["child"], "person"), scored, {"child": "sensitive"}, 0.1
    )
    assert features.category.tolist() == vocabulary.names == ["child", "child (concept)"]
    assert kind_of_feature(vocabulary.names[1]) == "child"


def test_repeated_boxes_are_dropped_as_torchvision_drops_them():
    random = np.random.default_rng(0)
    starts, scores = random.uniform(0, 100, (200, 2)), random.random(200)
    corners = np.hstack([starts, starts + random.uniform(5, 50, (200, 2))])
    expected = nms(torch.tensor(corners), torch.tensor(scores), 0.3).tolist()
    assert distinct(corners, scores, 0.2, 0.3) == [n for n in expected if scores[n] >= 0.2]


def test_each_words_best_box_is_that_of_transformers():
    from transformers import AutoProcessor, OwlViTForObjectDetection

    given = settings(words=["human face", "flag", "zebra"])
    photo = read_photo(files("skimage.data") / "astronaut.png")
    (found,) = OpenVocabularyDetector(given, Placement("cpu", "float32")).detect([photo])
    folder = hub_folder(given.weights, given.revision)
    inputs = AutoProcessor.from_pretrained(folder)(
        text=[[f"a photo of a {word}" for word in given.words]],
        images=photo.image,
        return_tensors="pt",
    )
    with torch.no_grad():
        output = OwlViTForObjectDetection.from_pretrained(folder)(**inputs)
    assert {region.kind for region in found} == {"human face", "flag"}
    for word, scores in zip(given.words[:2], output.logits[0].sigmoid().T, strict=False):
        best = next(region for region in found if region.kind == word)
        _, _, width, height = (512 * output.pred_boxes[0, scores.argmax()]).tolist()
        assert best.confidence == pytest.approx(scores.max().item(), abs=0.01)
        assert best.box[2:] == pytest.approx((width, height), abs=4)
    with pytest.raises(PrivlensError, match="too long"):
        word_embeddings(given, ["a b c d e f g h i j k l m n o p"])
