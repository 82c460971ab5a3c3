"""Tags as features. Each has a count of one, and the tagger's confidence."""

from dataclasses import replace

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.same_photos import units
from privlens.core.spreadsheets import fold
from privlens.datasets.tags import MIN_PHOTOS_OF_A_TAG
from privlens.features.splits import is_all_test, partitions
from privlens.features.vocabulary import AS_TAG, Vocabulary

DEFAULT_VOCABULARY_SIZE = 200


def chosen_tags(
    tags: pd.DataFrame, photos: pd.DataFrame, folds: int | None, size: int | None
) -> list[str]:
    """The commonest among the training photos. Under cross-validation a tag counts as often as in
    the fold whose training photos have it least, so no held-out photo can bring one in."""
    tags = tags.merge(photos[["id"]].assign(unit=units(photos)), on="id")
    masks = [train for train, _, _ in partitions(photos, folds)]
    if is_all_test(photos, folds):  # nothing is trained, and weights from elsewhere have their own
        return sorted(tags.tag.unique())
    by_fold = [tags[tags.id.isin(photos.id[mask])].groupby("tag").unit.nunique() for mask in masks]
    counts = pd.concat(by_fold, axis=1).fillna(0).min(axis=1).sort_index()
    counts = counts[counts >= MIN_PHOTOS_OF_A_TAG]
    if counts.empty:
        raise PrivlensError(
            f"tags: none is on {MIN_PHOTOS_OF_A_TAG} training photos, and rarer ones may identify "
            "someone. Tags are parted by semicolons or commas, as in `beach; dog:0.8`"
        )
    return sorted(counts.nlargest(size or DEFAULT_VOCABULARY_SIZE).index)


def with_tags(
    features: pd.DataFrame, vocabulary: Vocabulary, tags: pd.DataFrame, chosen: list[str]
) -> tuple[pd.DataFrame, Vocabulary]:
    """Without an object that means a person, the tag of that name does."""
    names = [tag + AS_TAG for tag in chosen]
    if clash := sorted({*names} & {*map(fold, vocabulary.names)}):
        raise PrivlensError(f"'{clash[0]}' is a tag's name. Rename that category or column")
    tags = tags[tags.tag.isin(chosen)]
    rows = tags.assign(category=tags.tag + AS_TAG, count=1)[features.columns]
    person = vocabulary.person
    if not vocabulary.has_person and fold(person) in chosen:
        person = fold(person) + AS_TAG
    features = pd.concat([features, rows]) if len(features) else rows
    return features, replace(vocabulary, tags=names, person=person)
