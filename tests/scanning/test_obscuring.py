"""What a report obscures in a dataset's photos."""

import pandas as pd

from privlens.features.vocabulary import Vocabulary
from privlens.scanning.obscuring import BOX, to_obscure

ROLES = dict.fromkeys(["number plate", "child", "home interior", "bank card"], "sensitive")
VOCABULARY = Vocabulary(["people", "dog", "license plate"], "people", ROLES)


def obscured(regions=(), concepts=(), knows_people=True):
    """The left edges of the boxes, with None for the whole picture."""
    rows = [("a", name, 0.3, False, left, 0, 9, 9) for left, name in enumerate(["dog", *regions])]
    regions = pd.DataFrame(rows, columns=["id", "category", "confidence", "counted", *BOX])
    features = pd.DataFrame({"id": "a", "category": ["dog", *concepts], "confidence": 0.95})
    table = to_obscure(["a"], regions, features, VOCABULARY, knows_people)
    return [None if pd.isna(left) else left for left in table.left]


def test_all_that_is_known_to_be_sensitive_is_obscured():
    assert obscured(["people", "license plate", "email", "text"]) == [1, 2, 3]
    assert obscured(["people", "number plate"], ["child", "number plate", "home interior"]) == [
        1,
        2,
    ]


def test_what_has_no_known_place_obscures_the_whole_picture():
    assert obscured(["people"], ["bank card"]) == obscured([], ["child"]) == [None]
    assert obscured(["identity document"]) == [None]


def test_the_whole_picture_is_obscured_if_nothing_looked_for_people():
    assert (obscured(), obscured(knows_people=False)) == ([], [None])
