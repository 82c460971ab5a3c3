"""Which photos could not be had, and whether a run should go on without them."""

import logging
from collections.abc import Collection

import pandas as pd

from privlens.core.errors import PrivlensError

# Starts the `detail` of a photo that can no longer be had, but has stored results.
VANISHED = "vanished"
NO_ENTRY = "no entry in the detections"
NO_FEATURES = "no entry in the features"
MAY_PASS = ("throttled", "failed", "forbidden", "not a photo")
MAX_PASSING_SHARE = 0.1
MAX_LOST_SHARE = 0.5  # of either class
log = logging.getLogger(__name__)


def log_losses(photos: pd.DataFrame) -> None:
    lost = photos[photos.lost != ""]
    for photo in lost.itertuples():
        log.info("%s: %s %s", photo.id, photo.lost, photo.detail)
    if len(lost):
        log.warning("%d of %d photos are left out: %s", len(lost), len(photos), reasons(lost))


def require_enough(dataset: str, photos: pd.DataFrame, allow_incomplete: bool) -> None:
    """Stop if the photos that are left would not stand for the dataset."""
    photos = photos[~photos.lost.isin([NO_ENTRY, NO_FEATURES])]  # as the user has asked
    lost = photos[photos.lost != ""]
    if len(lost) < len(photos) and allow_incomplete:
        return
    if problem := _problem(photos):
        example = lost.sort_values("lost", key=lambda why: why != "throttled").iloc[0]
        raise PrivlensError(
            f"{dataset}: stopped, as {problem}: {reasons(lost)} "
            f"(for example {example.id}: {example.detail}).\n{_advice(lost)} To go on without "
            "these photos, set download.allow_incomplete: true"
        )


def with_missing(
    photos: pd.DataFrame, without_entry: Collection[str], missing: str | None
) -> tuple[pd.DataFrame, str]:
    """Ready detections say nothing of some photos. Those hold no objects or were never looked at,
    as the setting `missing` says. Returns the photos, and a note for the report."""
    absent = (photos.lost == "") & photos.id.isin(without_entry)
    if not absent.any():
        return photos, ""
    if missing == "lost":
        return photos.assign(lost=photos.lost.mask(absent, NO_ENTRY)), ""
    which = f"{absent.sum():,} of the dataset's {len(photos):,} photos, in all splits together,"
    return photos, f"{which} have no entry in the detections and count as empty."


def without_photos_lacking_features(
    photos: pd.DataFrame, with_features: pd.Series, missing: str | None
) -> pd.DataFrame:
    absent = (photos.lost == "") & ~photos.id.isin(with_features)
    if absent.any() and missing != "lost":
        raise PrivlensError(
            f"features: {absent.sum():,} photos have no entry, such as "
            f"'{photos.id[absent.idxmax()]}', and no values stand for an empty photo. Add their "
            "rows, or set the dataset's `missing: lost`"
        )
    return photos.assign(lost=photos.lost.mask(absent, NO_FEATURES))


def reasons(lost: pd.DataFrame) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in lost.lost.value_counts().items())


def _problem(photos: pd.DataFrame) -> str:
    is_lost = photos.lost != ""
    if is_lost.all():
        return "no photo could be had"
    if (photos.lost == "throttled").any():
        return "the server keeps refusing requests"
    if photos.lost.isin(MAY_PASS).mean() > MAX_PASSING_SHARE:
        return f"more than {MAX_PASSING_SHARE:.0%} of the downloads failed or were refused"
    for label, name in enumerate(("public", "private")):
        if is_lost[photos.label == label].mean() > MAX_LOST_SHARE:
            return f"more than {MAX_LOST_SHARE:.0%} of the {name} photos are lost"
    return ""


def _advice(lost: pd.DataFrame) -> str:
    if lost.lost.isin(MAY_PASS).any():
        return (
            "Check the connection. If a server is throttling, wait an hour and lower "
            "download.workers. The same command then resumes where this one stopped."
        )
    if (lost.lost == "gone").any():
        return "`snakemake --forcerun download` asks again for the photos that were gone."
    return "Check the paths and the files."
