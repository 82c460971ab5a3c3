"""Parquet tables that carry their format, its version and a few facts about their contents."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from privlens.core.errors import PrivlensError
from privlens.core.files import atomic

FORMAT_VERSION = 1
# Version 2 adds a user's own features, and models that differ by fold. Version 3 of weights adds
# the photos that they have learnt from, and version 4 their perceptual hashes. Version 3 of
# features adds tags. Each only adds.
LATER_VERSIONS = {"features": 3, "weights": 4}
About = dict[str, Any]


def stamp(kind: str, about: About) -> dict[str, str]:
    """File metadata for Parquet or safetensors. One key: safetensors orders several at random."""
    version = LATER_VERSIONS.get(kind, FORMAT_VERSION)
    return {"privlens": json.dumps({"format": kind, "version": version, "about": about})}


def read_stamp(path: Path, kind: str, text: str | bytes | None) -> About:
    found = json.loads(text or "{}")
    if found.get("format") != kind:
        raise PrivlensError(f"{path}: this is not a privlens '{kind}' file")
    if found["version"] > LATER_VERSIONS.get(kind, FORMAT_VERSION):
        raise PrivlensError(
            f"{path}: written in format version {found['version']}; upgrade privlens to read it"
        )
    return found["about"]


def write_table(path: Path, table: pd.DataFrame, **about: Any) -> None:
    """Write a table whose format is named by the file's stem."""
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    write_parts(path, arrow.schema, [arrow], **about)


def write_parts(path: Path, schema: pa.Schema, parts: Iterable[pa.Table], **about: Any) -> None:
    """Write a table part by part, so that it is never whole in memory."""
    schema = schema.with_metadata(stamp(format_name(path), about))
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, compression="zstd") as writer:
        for part in parts:
            writer.write_table(part.cast(schema))


def format_name(path: Path) -> str:
    return path.name.split(".")[0]


def read_about(path: Path) -> About:
    metadata = pq.read_schema(path).metadata or {}
    return read_stamp(path, format_name(path), metadata.get(b"privlens"))


def read_arrow(path: Path) -> pa.Table:
    read_about(path)
    return pq.ParquetFile(path).read(use_threads=False)


def read_table(path: Path) -> pd.DataFrame:
    return read_arrow(path).to_pandas(use_threads=False)


def read_if_present(path: Path) -> pd.DataFrame | None:
    return read_table(path) if path.exists() else None
