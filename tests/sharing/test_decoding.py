"""How often a large photo is decoded on its way to a copy."""

import numpy as np
import pytest
from drawn import scene
from PIL import Image, ImageFile
from reviewing import review

import privlens


@pytest.fixture(params=[{}, {"person": (500, 500, 1500, 1500)}], ids=["bare", "covered"])
def decodings(request, drawn, monkeypatch):
    """Of a JPEG of 12 megapixels, and of its copy."""
    noise = np.random.default_rng(0).integers(0, 8, (3024, 4032, 3), np.uint8)
    Image.fromarray(np.asarray(scene((4032, 3024), **request.param)) + noise).save("in/a.jpg")
    monkeypatch.setattr(drawn, "read", {})
    monkeypatch.setattr("privlens.images.formats.jpeg._surplus_by_digest", {})
    counted = []

    def counting(image, load=ImageFile.ImageFile.load):
        counted.extend(image.tile[:1])
        return load(image)

    monkeypatch.setattr(ImageFile.ImageFile, "load", counting)
    return counted


def test_by_clean(decodings):
    assert privlens.clean("in", "out")[0].status == "clean"
    assert 1 <= len(decodings) <= 4


def test_by_a_review_with_its_card_its_editor_three_edits_and_write(decodings):
    with review() as client:
        for step in range(4):
            photo = client.draw("a.jpg", [step, 0, 99, 99]) if step else client.detail("a.jpg")
            for size in ("small", "large", "full")[: 3 if step == 3 else 2]:
                for which in ("original", "copy"):
                    assert client.get(f"{photo[which]}&size={size}").ok
        assert client.share("a.jpg")["a.jpg"]["inTheFolder"]["isAsShown"]
    assert 1 <= len(decodings) <= 8
