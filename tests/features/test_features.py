import pandas as pd
import pytest

from privlens import PrivlensError
from privlens.datasets.base import Listed
from privlens.features import building, splits
from privlens.features.matrix import feature_matrix, object_features


def test_features_are_the_count_and_the_highest_confidence():
    boxes = [("a", "dog", 0.7), ("a", "person", 0.625), ("a", "person", 0.875), ("c", "cat", 0.5)]
    features = object_features(pd.DataFrame(boxes, columns=["id", "category", "confidence"]))
    matrix = feature_matrix(features, ["a", "b", "c"], ["cat", "person"])
    assert matrix.tolist() == [[[0, 0], [2, 0.875]], [[0, 0], [0, 0]], [[1, 0.5], [0, 0]]]


LISTED = pd.DataFrame([Listed(str(number), int(number < 100)) for number in range(400)])


def test_splits_are_stratified_seeded_and_free_of_row_order():
    first = splits.assign(LISTED, None, 0, may_grow=False)
    sizes = first.groupby(["label", "split"]).size()
    assert sizes[1].to_dict() == (sizes[0] // 3).to_dict() == {"train": 60, "val": 20, "test": 20}
    assert splits.assign(LISTED[::-1], None, 0, may_grow=False).sort_index().equals(first)
    assert not splits.assign(LISTED, None, 1, may_grow=False).split.equals(first.split)


def test_a_missing_validation_split_comes_out_of_training():
    result = splits.assign(LISTED.assign(split=["train", "test"] * 200), None, 0, may_grow=False)
    assert result.split.value_counts().to_dict() == {"test": 200, "train": 160, "val": 40}
    assert (result.split[1::2] == "test").all()


def test_each_photo_is_held_out_once_and_never_trained_on_then():
    folds = list(splits.partitions(splits.assign(LISTED, 5, 0, may_grow=False), 5))
    assert (sum(test.astype(int) for _, _, test in folds) == 1).all()
    for masks in folds:
        assert (sum(mask.astype(int) for mask in masks) == 1).all()
        assert [LISTED.label[mask].sum() for mask in masks] == [64, 16, 20]


def test_too_few_of_a_class_is_refused():
    with pytest.raises(PrivlensError, match="split has no usable private photo"):
        splits.require_both_classes("mine", splits.assign(LISTED[98:], None, 0), None)


def listed(size, private_every=3):
    return pd.DataFrame([Listed(f"p{n}", int(n % private_every == 0)) for n in range(size)])


@pytest.mark.parametrize("folds", [None, 5])
@pytest.mark.parametrize("given", ["", "train"])
def test_added_photos_move_no_other(folds, given):
    def split(size):
        photos = listed(size).assign(split=given)
        photos.loc[:99, "split"] = given and "test"
        return splits.assign(photos, folds, 0)

    before, after = split(1000), split(1010)
    assert after[:1000].equals(before)
    shares = before.groupby(["split", "fold"]).size() / 1000
    assert len(shares) == (folds or 3) and shares.min() >= 0.1


@pytest.mark.parametrize(("size", "may_grow"), [(1000, False), (30, True)])
def test_photos_that_were_dealt_out_keep_their_split_too(size, may_grow):
    before = splits.assign(listed(size), None, 0, may_grow=may_grow)
    assert splits.assign(listed(size + 10), None, 0, before)[:size].equals(before)
    assert splits.dealt_with(before, 0) and not splits.dealt_with(before, 1)


@pytest.mark.parametrize("folds", [None, 5])
def test_identical_bytes_share_a_split_with_the_copy_that_came_first(folds):
    photos = listed(600).assign(sha256=[str(number % 300) for number in range(600)])
    before = splits.assign(photos[:300], folds, 0)
    for earlier in (None, before):
        after = splits.assign(photos, folds, 0, earlier)
        assert (after.groupby("sha256")[["split", "fold"]].nunique() == 1).all(axis=None)
    assert after[:300].equals(before)


def test_new_splits_are_dealt_over_the_photos_that_exist():
    for seed in range(20):
        photos = splits.assign(LISTED.assign(lost=["gone"] * 90 + [""] * 310), None, seed)
        private = photos[(photos.label == 1) & (photos.lost == "")]
        assert private.split.value_counts().to_dict() == {"train": 6, "val": 2, "test": 2}


@pytest.mark.parametrize("folds", [None, 5])
def test_a_split_far_from_its_size_gets_a_warning(folds):
    assert splits.unevenness(splits.assign(LISTED, folds, 0), folds) == ""
    grouped = splits.assign(LISTED.assign(group=["", "a", "a", "a"] * 100), folds, 0)
    assert "of the photos, not" in splits.unevenness(grouped, folds)


def test_a_vocabulary_at_the_limit_may_have_a_rare_person_too():
    names = [f"tag {number}" for number in range(1100)]
    found = [(photo, name) for photo in "ab" for name in names] + [("a", "person")]
    boxes = pd.DataFrame(found, columns=["id", "category"]).assign(confidence=1.0, counted=True)
    _, vocabulary = building.from_objects(boxes, [*names, "person"], "person", 1000, boxes.id)
    assert len(vocabulary.objects) == 1001 and "person" in vocabulary.objects
