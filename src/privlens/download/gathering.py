"""Brings a table of listed photos together with the files that are, or were, on disk."""

from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

import pandas as pd

from privlens.download.downloader import Downloader
from privlens.download.store import Store, stored_path
from privlens.settings.sections import DownloadSettings


def spare(
    photos: pd.DataFrame,
    before: pd.DataFrame,
    finished: Collection[str],
    elsewhere: Mapping[str, str | None],
) -> pd.DataFrame:
    """Fill in `path` and `sha256` for photos that are not on disk and need not be.

    Those are the `finished` ones, whose results are stored, among the files that were `elsewhere`
    when `before` was made. Flickr's photos vanish, so asking again could only lose them.
    """
    known = {
        path: sha256
        for path, sha256 in zip(before.path, before.sha256, strict=True)
        if sha256 in finished and path in elsewhere and not Path(path).exists()
    }
    if not known:
        return photos
    downloaded = photos.url.map(lambda url: str(stored_path(url)))
    path = photos.path.where(photos.path.isin(known), downloaded)
    is_spared = path.isin(known) & ~photos.path.map(lambda name: Path(name).is_file())
    sha256 = path.map(known).where(is_spared, "").astype("str")
    return photos.assign(path=path.where(is_spared, photos.path), sha256=sha256)


def gather(photos: pd.DataFrame, settings: DownloadSettings) -> pd.DataFrame:
    """Download those without a `sha256`, or give the reason in `lost` and `detail`."""
    absent = (photos.sha256 == "") & (photos.lost == "")
    nowhere = absent & (photos.url == "")
    photos.loc[nowhere, "lost"] = "missing"
    photos.loc[nowhere, "detail"] = "no readable file at '" + photos.path[nowhere] + "', and no URL"
    urls = photos.url[absent & ~nowhere]
    if urls.empty:
        return photos
    with closing(Store()) as store:
        by_url = Downloader(store, settings).run(urls)
    photos.loc[urls.index, ["path", "sha256", "lost", "detail"]] = [
        (str(stored_path(url)), sha256, "", "") if sha256 else ("", "", str(status), detail)
        for url in urls
        for status, detail, sha256 in [by_url[url]]
    ]
    return photos
