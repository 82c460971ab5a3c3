"""The exports against the torch networks that define them."""

import sys
from collections import OrderedDict
from functools import partial

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from privlens.core.regions import Region
from privlens.images.photos import read_photo
from privlens.scanning.finders import DETR, SIGLIP
from privlens.settings.vision import InferenceSettings
from privlens.vision import onnx_runtime, placement
from privlens.vision.concepts.encoder import ImageEncoder
from privlens.vision.detectors import hub
from privlens.vision.detectors.any_hub_model import AnyHubModel
from privlens.vision.detectors.detr import Detr, input_size
from privlens.vision.detectors.hub import HubDetector
from privlens.vision.exported import cache, int8, large
from privlens.vision.exported.softmax import spell_out_softmax
from privlens.vision.exported.tracing import trace
from privlens.vision.pixels import resize_for
from privlens.vision.placement import Placement

EXACT, INT8 = Placement("cpu", "float32"), Placement("cpu", "int8", is_exported=True)
pytestmark = pytest.mark.xdist_group("networks")


@pytest.fixture(scope="module")
def street():
    import privlens.vision.detectors.yolo  # noqa: F401  (switches Ultralytics' analytics off)

    # isort: split
    from ultralytics.utils import ASSETS

    return read_photo(ASSETS / "bus.jpg")


# Each is traced in float32 and checked against torch before it is reduced.
def test_detr_in_8_bits_finds_what_torch_finds(street):
    with torch.inference_mode():
        expected, found = (
            sorted(
                (box for box in detector.detect([street])[0] if box.confidence > 0.97),
                key=lambda b: b.box,
            )
            for detector in (HubDetector(DETR, EXACT), HubDetector(DETR, INT8))
        )
    people, same = ([b.box for b in boxes if b.kind == "person"] for boxes in (expected, found))
    assert len(people) >= 3 and "bus" in {box.kind for box in found}
    np.testing.assert_allclose(same, people, atol=0.02 * max(street.size))


@pytest.mark.parametrize(
    ("confidence", "expected"), [(0.99, 0.99), (0.85, 0.7), (0.72, 0.7), (0.5, 0.5)]
)
def test_a_person_near_the_threshold_is_settled_in_float32(monkeypatch, confidence, expected):
    class MadeUp:
        def __init__(self, _, place, resize):
            self.precision = place.precision

        def propose(self, _):
            return [np.array([[confidence if self.precision == "int8" else 0.7, 1, 0, 0, 1, 1]])]

    monkeypatch.setattr(hub, "Detr", MadeUp)
    photo = read_photo(Image.new("RGB", (9, 9)))
    assert HubDetector(DETR, INT8).detect([photo]) == [[Region("person", expected, (0, 0, 9, 9))]]


def test_detr_is_prepared_and_decoded_as_transformers_does_it(street):
    (ours,) = Detr(DETR, EXACT, resize_for("float32")).propose([street.image])
    (theirs,) = AnyHubModel(DETR, EXACT).propose([street.image])
    np.testing.assert_allclose(ours[ours[:, 0] > 0.5], theirs[theirs[:, 0] > 0.5], atol=0.0001)


def test_siglip_in_8_bits_embeds_as_torch_does(street):
    with torch.inference_mode():
        (expected,) = ImageEncoder(SIGLIP, EXACT).embed([street.image])
    (found,) = ImageEncoder(SIGLIP, INT8).embed([street.image])
    assert expected.astype(float) @ found > 0.995


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(30, 1700), st.integers(30, 1700))
def test_photos_get_the_size_that_transformers_gives_them(width, height):
    from transformers.image_transforms import get_size_with_aspect_ratio

    assert input_size((width, height), 480)[::-1] == get_size_with_aspect_ratio(
        (height, width), 480, 800
    )


def test_an_export_is_made_once_and_again_when_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path)
    network, made, pixels = torch.nn.Conv2d(3, 8, 3), [], torch.rand(1, 3, 9, 12)

    def export(path):
        made.append(trace(network, lambda out: [out], ((8, 8), (5, 7)), path))

    def exports_after_using(weights, code="old"):
        (found,) = cache.exported("net", weights, code, export).run(
            None, {"pixels": pixels.numpy()}
        )
        np.testing.assert_allclose(found, network(pixels).detach(), atol=1e-5)
        return len(made)

    assert [exports_after_using("first"), exports_after_using("first")] == [1, 1]
    (path,) = tmp_path.glob("exports/*.onnx")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x40  # within the weights, so it would still load
    path.write_bytes(data)
    assert [exports_after_using("first"), exports_after_using("second")] == [2, 3]

    # New code replaces the export of the first weights, unless another installation needs that.
    with monkeypatch.context() as other:
        other.setattr(sys, "prefix", str(tmp_path / "other"))
        (tmp_path / "other").mkdir()
        exports_after_using("first")
    exports_after_using("first", "new")
    assert len(list(tmp_path.glob("exports/*.onnx"))) == 3
    (tmp_path / "other").rmdir()
    exports_after_using("first", "newer")
    assert len(list(tmp_path.glob("exports/*.onnx"))) == 2
    assert exports_after_using("second") == 5


def test_a_network_that_tracing_gets_wrong_is_not_kept(tmp_path, monkeypatch):
    class ByShape(torch.nn.Module):
        def forward(self, pixels):
            return pixels if pixels.shape[2] == 8 else -pixels

    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path)
    with pytest.raises(cache.NotExported):
        cache.exported(
            "net", "", "", partial(trace, ByShape(), lambda out: [out], ((8, 8), (5, 7)))
        )
    assert not list(tmp_path.glob("exports/*.onnx"))


def test_a_large_network_may_have_equal_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(large, "LARGE", 0)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 3, 1), torch.nn.Conv2d(3, 3, 1))
    network[1].load_state_dict(network[0].state_dict())
    pixels = torch.rand(1, 3, 9, 12)
    expected = network(pixels).detach()
    trace(network, lambda out: [out], ((8, 8), (5, 7)), tmp_path / "net.onnx")
    (found,) = onnx_runtime.session(tmp_path / "net.onnx").run(None, {"pixels": pixels.numpy()})
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_softmax_that_is_spelled_out_gives_torchs_and_does_not_overflow(tmp_path):
    def both(x):
        return [x.softmax(1), x.softmax(3)]

    path = tmp_path / "net.onnx"
    trace(torch.nn.Identity(), both, ((8, 8), (5, 7)), path, rewrite=spell_out_softmax)
    assert [node.op_type for node in onnx.load(path).graph.node].count("Softmax") == 1
    pixels = 500 + torch.linspace(-3, 3, 3 * 4 * 6).view(1, 3, 4, 6)
    found = onnx_runtime.session(path).run(None, {"pixels": pixels.numpy()})
    np.testing.assert_allclose(found, torch.stack(both(pixels)), atol=1e-6)


def test_a_gpu_and_16_bits_keep_torch(monkeypatch):
    places = [
        placement.exported_placement(InferenceSettings(device="cpu", precision=asked))
        for asked in ("auto", "float32", "bfloat16")
    ]
    assert [place and place.precision for place in places] == ["int8", "float32", None]
    gpu = Placement("cuda:0", "float32")
    monkeypatch.setattr(placement, "GPU_DRIVERS", ["/"])
    monkeypatch.setattr(placement, "torch_placements", lambda _: [gpu])
    assert placement.exported_placement(InferenceSettings(precision="float32")) is None


def test_products_in_8_bits_survive_large_channels_large_tokens_and_zeros(tmp_path):
    torch.manual_seed(0)
    network = torch.nn.Sequential(OrderedDict(layer=torch.nn.Linear(512, 256, bias=False)))
    with torch.no_grad():
        network.layer.weight[:, 5] = network.layer.weight[7] = 0
        tokens = torch.randn(1, 3, 9, 512)
        tokens[..., 5], tokens[0, 0, 0], tokens[0, 0, 1] = 60, 1000 * tokens[0, 0, 0], 0
        expected = network(tokens).numpy()
    trace(network, lambda out: [out], ((8, 512), (5, 512)), path := tmp_path / "net.onnx")
    exact_size = path.stat().st_size
    int8.reduce_transformer(path, {"pixels": tokens.numpy()})
    (found,) = onnx_runtime.session(path).run(None, {"pixels": tokens.numpy()})
    errors, sizes = (np.linalg.norm(each, axis=-1) for each in (found - expected, expected))
    # Unrotated, the channel of 60 would cost each token 60 / 127 / √12 = 14% of its size.
    assert (errors <= 0.07 * sizes).all() and not found[..., 7].any()
    assert path.stat().st_size < 0.3 * exact_size
