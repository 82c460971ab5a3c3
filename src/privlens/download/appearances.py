"""Each photo's perceptual hash, taken once, so that a photo keeps it when it has vanished."""

from pathlib import Path

import pandas as pd

from privlens.core.progress import progress
from privlens.core.storage import read_table
from privlens.images.appearance import appearance_of

APPEARANCES = "appearances.parquet"


def appearances(photos: pd.DataFrame, downloads: Path) -> pd.DataFrame:
    """`sha256` and `appearance`, of the photos that have one. Those that any dataset in
    `downloads` has stored are taken over."""
    known = {"": ""}
    for path in sorted(downloads.glob(f"*/{APPEARANCES}")):
        known |= read_table(path).set_index("sha256").appearance.to_dict()
    distinct = photos.drop_duplicates("sha256")
    new = distinct[~distinct.sha256.isin(known)]
    known |= zip(new.sha256, map(appearance_of, progress("hashing", new.path)), strict=True)
    table = distinct[["sha256"]].assign(appearance=distinct.sha256.map(known))
    return table[table.appearance != ""].sort_values("sha256")
