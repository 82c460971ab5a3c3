"""What a report must obscure in a dataset's photos, from the pipeline's tables."""

from collections.abc import Iterable

import pandas as pd

from privlens.core.regions import COLUMNS, PERSON
from privlens.features.vocabulary import Vocabulary, kind_of_feature
from privlens.scanning.grading import Rule
from privlens.scanning.kinds import TABLE, Cover, kind_named, plain, spellings_of

BOX = list(COLUMNS[2:])
PRIVATE_KINDS = spellings_of([kind.name for kind in TABLE if kind.level != "none"])


def to_obscure(
    ids: Iterable[str],
    regions: pd.DataFrame,
    features: pd.DataFrame,
    vocabulary: Vocabulary,
    knows_people: bool,
) -> pd.DataFrame:
    """A row per box, with its photo's `id`. One without a box stands for the whole picture.

    `regions` are whatever was detected or read with some confidence.
    """
    if not knows_people:
        return pd.DataFrame({"id": list(ids)}).reindex(columns=["id", *BOX])
    names = {name: PRIVATE_KINDS.get(plain(name)) for name in regions.category.unique()}
    regions = regions.assign(kind=regions.category.map(names | {vocabulary.person: PERSON}))
    regions = regions[regions.kind.notna()]
    located = set(zip(regions.id, regions.kind, strict=True))
    whole = set(
        regions.id[regions.kind.map(lambda k: kind_named(k).cover is Cover.DOCUMENT).astype(bool)]
    )
    sensitive = [name for name, role in vocabulary.concepts.items() if role == "sensitive"]
    seen = features[features.category.isin(sensitive) & (features.confidence >= Rule.sensitive)]
    for photo, name in zip(seen.id, map(kind_of_feature, seen.category), strict=True):
        cover = kind_named(name).cover
        is_located = (photo, PERSON if cover is Cover.PEOPLE else name) in located
        if cover is not Cover.NOWHERE and not is_located:  # a room shows nobody and no detail
            whole.add(photo)
    boxes = regions.loc[~regions.id.isin(whole), ["id", *BOX]]
    return pd.concat([boxes, pd.DataFrame({"id": sorted(whole)}, dtype="str")]) if whole else boxes
