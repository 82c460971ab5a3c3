"""Where the finder of faces looks closer. A stand-in sees a face only once it is large enough."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from witnesses import filled

import privlens
from privlens.core.regions import Region
from privlens.images.photos import Photo
from privlens.vision.finder import Look, Observation
from privlens.vision.owl.crowds import crowds
from privlens.vision.owl.faces import FaceFinder
from privlens.vision.placement import Placement

SIZE, FACE = (1024, 768), (190, 360, 224, 405)


@pytest.fixture
def faces_beside(monkeypatch):
    def look(_, image, areas, zoom):
        is_shown = any(a[0] <= FACE[0] < a[2] and a[1] <= FACE[1] < a[3] for a in areas)
        return np.array([FACE], float), np.array([0.3 if is_shown and zoom > 1 else 0.001])

    def find(people, is_thorough=True):
        known = Observation(SIZE, people, look=Look(is_thorough=is_thorough))
        photo = Photo(Image.new("RGB", SIZE), SIZE)
        (found,) = FaceFinder(Placement("cpu", "float32")).find([photo], [known])
        return [region.box for region in found.objects if region.kind == "face"]

    monkeypatch.setattr(FaceFinder, "_look", look)
    return find


def test_a_person_who_shows_no_face_at_first_is_looked_at_closer(faces_beside):
    with_arms_out = [Region("person", 0.99, (35, 352, 311, 385))]
    assert faces_beside(with_arms_out) == [(190, 360, 34, 45)]
    assert faces_beside(with_arms_out, is_thorough=False) == faces_beside([]) == []


def test_a_crowd_is_looked_at_closer_even_where_nobody_was_seen(faces_beside):
    faint = [Region("person", 0.15, (450 + 45 * n, 10, 36, 60)) for n in range(12)]
    assert faces_beside(faint) == [(190, 360, 34, 45)]
    assert faces_beside(faint[:5]) == []


def test_behind_a_crowds_front_row_a_weak_face_needs_no_person(monkeypatch):
    def look(_, image, areas, zoom):
        return np.array([(500, 100, 514, 118)], float), np.array([0.03 if zoom > 3 else 0.001])

    def faces(in_front):
        row = [Region("person", 0.5, (40 * n, 400, 36, 90)) for n in range(in_front)]
        known = Observation(SIZE, row, look=Look(is_thorough=True))
        finder = FaceFinder(Placement("cpu", "float32"))
        (found,) = finder.find([Photo(Image.new("RGB", SIZE), SIZE)], [known])
        return [region.box for region in found.objects if region.kind == "face"]

    monkeypatch.setattr(FaceFinder, "_look", look)
    assert (faces(20), faces(5)) == ([(500, 100, 14, 18)], [])


def test_a_crowd_is_searched_where_the_detector_sees_nobody_too(monkeypatch):
    far_away = (980, 20, 994, 38)

    def look(_, image, areas, zoom):
        is_shown = zoom > 3 and any(a[2] > far_away[2] and a[1] < far_away[1] for a in areas)
        return np.array([far_away], float), np.array([0.03 if is_shown else 0.001])

    monkeypatch.setattr(FaceFinder, "_look", look)
    backs = [Region("person", 0.5, (25 * n, 600, 24, 90)) for n in range(24)]
    known = Observation(SIZE, backs, look=Look(is_thorough=True))
    finder = FaceFinder(Placement("cpu", "float32"))
    (found,) = finder.find([Photo(Image.new("RGB", SIZE), SIZE)], [known])
    assert [region.box for region in found.objects if region.kind == "face"] == [(980, 20, 14, 18)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "side"),
    [("1_490", 1024), ("1_74", 1024), ("1_172", 1024), ("1_172", 400), ("1_490", 400)],
)
def test_with_the_real_networks_most_of_a_bands_faces_are_covered(real_data, tmp_path, name, side):
    file = f"0_Parade_marchingband_{name}.jpg"
    image = Image.open(real_data("faces") / "images" / file)
    scale = side / image.width
    image.resize((side, round(scale * image.height)), Image.LANCZOS).save(tmp_path / "a.png")
    (result,) = privlens.clean(
        tmp_path / "a.png", tmp_path / "out", hide="face", precision="float32"
    )
    fill = filled(Path(result.copy))
    table = pd.read_csv(real_data("faces") / "faces.csv").query("file == @file and width >= 12")
    boxes = (table[["left", "top", "width", "height"]] * scale).round().astype(int).to_numpy()
    assert np.mean([fill[y : y + h, x : x + w].mean() >= 0.8 for x, y, w, h in boxes]) > 0.8


def test_traces_that_lie_close_together_are_one_crowd_unless_most_are_faces():
    starts = np.array([(20 * x, 20 * y) for x in range(10) for y in range(5)] + [(900, 900)], float)
    corners = np.hstack([starts, starts + 12])
    (outline,) = crowds(corners, np.arange(51) < 5)
    assert (outline.min(0), outline.max(0)) == (
        pytest.approx([-6, -6], abs=2),
        pytest.approx([198, 98], abs=2),
    )
    assert not list(crowds(corners, np.arange(51) < 40))
