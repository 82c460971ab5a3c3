"""Where the finder of faces looks closer. A stand-in sees a face only once it is large enough."""

import numpy as np
import pytest
from PIL import Image

from privlens.core.regions import Region
from privlens.images.photos import Photo
from privlens.vision.finder import Look, Observation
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
