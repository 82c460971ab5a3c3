"""Entries of params.yaml that start from another entry's settings."""

from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError, suggestion
from privlens.settings.datasets import DEFAULT_DETECTOR, OF_DETECTIONS
from privlens.settings.kinds import DATASETS
from privlens.settings.models import ABLATIONS

# A dataset that gives one of these keys has no use for those that it would inherit instead.
REPLACES = {
    "manifest": {"folder"},
    "folder": {"manifest", "label_column", "split_column", "tags"},
    "detector": OF_DETECTIONS,
    "features": {"feature_columns"},
    "detections": {*OF_DETECTIONS, "detector"},
}


def with_settings_of_its_kind(row: Any, rows: dict[str, Any]) -> Any:
    """A row that only takes something away, such as `no_person`, follows the row that is named as
    its kind. Otherwise the two could not be compared once that one is tuned."""
    if not isinstance(row, dict) or not {"kind"} < row.keys() <= {"kind", *ABLATIONS}:
        return row
    whole = rows.get(str(row["kind"]))
    if isinstance(whole, dict) and whole.get("kind", row["kind"]) == row["kind"]:
        return whole | row
    return row


def whole_dataset(
    path: Path, name: str, entries: dict[str, Any], children: tuple[str, ...] = ()
) -> Any:
    """An entry of `datasets` with its `kind`, and with all that it takes over by `like`."""
    own = {} if entries[name] is None else entries[name]
    if not isinstance(own, dict):
        return own
    if own.get("like") is None:
        is_built_in = name in DATASETS.built_in and not own.keys() & {"manifest", "folder"}
        return {"kind": name if is_built_in else "own"} | own
    like, where = str(own["like"]), f"{path}: datasets.{name}.like"
    if like not in entries:
        raise PrivlensError(f"{where}: unknown name '{like}'; {suggestion(like, entries)}")
    if like in (name, *children):
        raise PrivlensError(f"{where}: '{like}' is in turn like '{name}'")
    inherited = whole_dataset(path, like, entries, (*children, name))
    if not isinstance(inherited, dict):
        raise PrivlensError(f"{path}: datasets.{like}: expected settings under it")
    replaced = {other for key in own.keys() & REPLACES.keys() for other in REPLACES[key]}
    kept = {key: value for key, value in inherited.items() if key not in replaced}
    # Tags need no detector, but adding them must not take away the one that was there by default.
    stated = (kept.keys() | own.keys()) & {"detector", "detections", "features"}
    if kept["kind"] == "own" and "tags" in own and "tags" not in kept and not stated:
        kept["detector"] = DEFAULT_DETECTOR
    return kept | own | {"like": like}
