"""Brings a table of listed photos together with the files that are, or were, on disk."""

import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import ENCODING_ADVICE, is_garbled
from privlens.download.downloader import WITHHELD, Downloader
from privlens.download.fetch import Status
from privlens.download.losses import MAX_PASSING_SHARE, MAY_PASS, VANISHED
from privlens.download.store import Store, stored_path
from privlens.settings.sections import DownloadSettings


def seen_before(photos: pd.DataFrame, hashes: Mapping[str, str]) -> pd.DataFrame:
    """The `path` and `sha256` of the photos that are not on disk now, but have been. `hashes` are
    of the files that may be absent without anyone having deleted them."""
    known = {path: sha256 for path, sha256 in hashes.items() if not Path(path).exists()}
    downloaded = photos.url.map(lambda url: str(stored_path(url)))
    path = photos.path.where(photos.path.isin(known), downloaded)
    is_absent = path.isin(known) & ~photos.path.map(lambda name: Path(name).is_file())
    path = path[is_absent & (photos.lost == "")]
    return pd.DataFrame({"path": path, "sha256": path.map(known)}, dtype="str")


def with_settled_losses(photos: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """For an unchanged list. What its hosts did not give before stays lost, so that new code, or a
    clone, has the same dataset and asks no host. So many refusals that they may have been
    throttling settle nothing."""
    settled = [Status.GONE]
    if before.lost.isin(MAY_PASS).mean() <= MAX_PASSING_SHARE:
        settled += [*WITHHELD, Status.FAILED]
    lost = before[before.lost.isin(settled)].set_index("id")
    photos = photos.copy()
    rows = photos.id.isin(lost.index) & ~photos.path.map(os.path.isfile)
    photos.loc[rows, ["path", "lost", "detail"]] = lost.loc[
        photos.id[rows], ["path", "lost", "detail"]
    ].to_numpy()
    return photos


def keep_vanished(photos: pd.DataFrame, seen: pd.DataFrame) -> pd.DataFrame:
    """Those of `seen` that could not be had again stay in the dataset, with their results."""
    photos, vanished = photos.copy(), seen.index[photos.lost[seen.index] != ""]
    photos.loc[vanished, "detail"] = f"{VANISHED}: " + photos.lost[vanished]
    photos.loc[vanished, ["path", "sha256"]] = seen.loc[vanished]
    photos.loc[vanished, "lost"] = ""
    return photos


def gather(photos: pd.DataFrame, settings: DownloadSettings, ask_again: bool) -> pd.DataFrame:
    """Download those without a `sha256`, or give the reason in `lost` and `detail`."""
    absent = (photos.sha256 == "") & (photos.lost == "")
    nowhere = absent & (photos.url == "")
    photos.loc[nowhere, "lost"] = "missing"
    photos.loc[nowhere, "detail"] = "no readable file at '" + photos.path[nowhere] + "', and no URL"
    urls = photos.url[absent & ~nowhere]
    if urls.empty:
        return photos
    with closing(Store()) as store:
        by_url = Downloader(store, settings).run(urls, ask_again)
    photos.loc[urls.index, ["path", "sha256", "lost", "detail"]] = [
        (str(stored_path(url)), sha256, "", "") if sha256 else ("", "", str(status), detail)
        for url in urls
        for status, detail, sha256 in [by_url[url]]
    ]
    return photos


def refuse_garbled_paths(absent: list[Path]) -> None:
    """A path that was decoded wrongly must not pass for a photo that is missing."""
    siblings: dict[Path, list[str]] = {}
    for path in (path for path in absent if not str(path).isascii()):
        part = next(part for part in [*reversed(path.parents), path] if not part.exists())
        if part.parent not in siblings:
            siblings[part.parent] = [p.name for p in part.parent.glob("*") if not p.name.isascii()]
        for name in siblings[part.parent]:
            if is_garbled(part.name, name):
                raise PrivlensError(f"{part}: not found, but '{name}' is there. {ENCODING_ADVICE}")
