"""Which photos could not be had, and whether a run should go on without them."""

import logging

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.download.fetch import Status

MAX_FAILED_SHARE = 0.1
MAX_LOST_SHARE = 0.5
log = logging.getLogger(__name__)


def log_losses(photos: pd.DataFrame) -> None:
    lost = photos[photos.lost != ""]
    for photo in lost.itertuples():
        log.info("%s: %s %s", photo.id, photo.lost, photo.detail)
    if len(lost):
        log.warning("%d of %d photos are left out: %s", len(lost), len(photos), _reasons(lost))


def require_enough(dataset: str, photos: pd.DataFrame, allow_incomplete: bool) -> None:
    lost = photos[photos.lost != ""]
    if len(lost) == len(photos):
        problem = "no photo could be had"
    elif allow_incomplete:
        return
    elif (photos.lost == Status.THROTTLED).any():
        problem = "the server keeps refusing requests"
    elif (photos.lost == Status.FAILED).mean() > MAX_FAILED_SHARE:
        problem = f"more than {MAX_FAILED_SHARE:.0%} of the downloads failed"
    elif len(lost) > MAX_LOST_SHARE * len(photos):
        problem = f"more than {MAX_LOST_SHARE:.0%} of the photos are lost"
    else:
        return
    example = lost.sort_values("lost", key=lambda why: why != Status.THROTTLED).iloc[0]
    raise PrivlensError(
        f"{dataset}: stopped, as {problem}: {_reasons(lost)} "
        f"(for example {example.id}: {example.detail}).\n"
        "Check the paths and the connection. If a server is throttling, wait an hour and lower "
        "download.workers. The same command then resumes where this one stopped. To go on "
        "without these photos, set download.allow_incomplete: true"
    )


def _reasons(lost: pd.DataFrame) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in lost.lost.value_counts().items())
