"""Each photo's perceptual hash, taken once, so that a photo keeps it when it has vanished."""

import pandas as pd

from privlens.core.progress import progress
from privlens.images.appearance import appearance_of

APPEARANCES = "appearances.parquet"


def appearances(photos: pd.DataFrame, stored: list[pd.DataFrame]) -> pd.DataFrame:
    """`sha256` and `appearance`, of the photos that have one. Those in the `stored` tables are
    taken over."""
    known = {"": ""}
    for table in stored:
        known |= table[table.appearance != ""].set_index("sha256").appearance.to_dict()
    distinct = photos.drop_duplicates("sha256")
    new = distinct[~distinct.sha256.isin(known)]
    known |= zip(new.sha256, map(appearance_of, progress("hashing", new.path)), strict=True)
    table = distinct[["sha256"]].assign(appearance=distinct.sha256.map(known))
    return table[table.appearance != ""].sort_values("sha256")
