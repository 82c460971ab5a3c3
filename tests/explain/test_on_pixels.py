"""Explanations, tested by removing objects from the pictures."""

from random import Random

import numpy as np
import pytest
from tiny_yolo import draw
from workspace import Workspace, with_a_faint_pattern

from privlens.explain.on_pixels import Scored, named_and_other
from privlens.images.filling import filled_from_outside


def test_the_other_object_is_of_like_size_and_apart_whatever_its_score():
    person = Scored("person", 0.4, [(0.1, 0.1, 0.3, 0.3)])
    coat, cup = Scored("coat", 0, [(0.1, 0.1, 0.3, 0.28)]), Scored("cup", 0, [(0.8, 0.8, 0.1, 0.1)])
    dogs = Scored("dog", 0.3, [(0.5, 0.1, 0.2, 0.2), (0.5, 0.5, 0.2, 0.2)])
    assert named_and_other([coat, cup, person, dogs]) == (person, dogs)
    assert named_and_other([coat, cup, person]) is None
    assert named_and_other([person._replace(score=-0.1), dogs._replace(score=-0.2)]) is None


@pytest.mark.parametrize("shape", [(60, 91, 3), (1, 40, 1), (33, 2, 4)])
def test_what_was_in_a_hole_has_no_part_in_its_filling(shape):
    first, second = np.random.default_rng(0).integers(100, 140, (2, *shape), np.uint8)
    holes = np.zeros(shape[:2], bool)
    holes[shape[0] // 3 :, shape[1] // 2 :] = True
    filled = filled_from_outside(first, holes)
    assert (filled == filled_from_outside(np.where(holes[..., None], second, first), holes)).all()
    assert (filled[~holes] == first[~holes]).all()
    assert filled.min() >= 100 and filled.max() < 140


def test_removing_the_person_lowers_the_probability_and_removing_the_dog_does_not(
    tmp_path, yolo_weights
):
    rows = {"logistic": {}, "box_net": {"max_epochs": 40}}
    dataset = {"folder": "photos", "concepts": False, "folds": 2}
    workspace = Workspace.create(tmp_path, dataset, models=rows)
    workspace.use_tiny_yolo(yolo_weights)
    for number in range(60):
        has_person = number % 2
        image, _ = draw(
            ["person"] * has_person + ["dog"] * (number % 6 > 1),
            number,
        )
        image = with_a_faint_pattern(image, Random(number))
        folder = workspace / "photos" / ("private" if has_person else "public")
        folder.mkdir(parents=True, exist_ok=True)
        image.save(folder / f"{number}.png")
    workspace.make()
    for row in rows:
        with workspace.params() as params:
            params["explain"]["on_pixels"], params["report"]["headline"] = 4, row
        assert workspace.make() == {"on_pixels"}
        _, analysis, words = workspace.analysed()
        found = analysis.removals
        assert (found.model, found.photos, found.still_seen) == (row, 4, 0)
        assert found.difference_low > 0 and found.fall > 3 * abs(found.other_fall)
        assert "hold on the pixels. In 4 photos" in words
