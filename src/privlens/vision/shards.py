"""Costly results kept per photo, by the hash of its bytes, in small files that check themselves."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest
from privlens.core.progress import progress
from privlens.core.storage import read_arrow, write_parts
from privlens.core.workers import batched

# A crash loses at most one shard's work.
PHOTOS_PER_SHARD = 32
log = logging.getLogger(__name__)


class Shards:
    """Files named `<kind>.<key>.<hash of the file>.parquet`. The key says what made them."""

    def __init__(self, folder: Path, kind: str, key: str) -> None:
        self._folder, self._prefix = folder / "shards", f"{kind}.{key[:16]}"
        self.paths: list[Path] = []
        for path in sorted(self._folder.glob(f"{self._prefix}.*.parquet")):
            if path == self._name(path):
                self.paths.append(path)
            else:
                log.warning("%s is damaged; its photos are done again", path)
                path.unlink()

    def tables(self) -> Iterator[pa.Table]:
        return map(read_arrow, self.paths)

    def pending(self, photos: pd.DataFrame) -> list[tuple[str, Path]]:
        """The hash and the path of each distinct photo that no shard holds."""
        done = {sha256 for table in self.tables() for sha256 in table["sha256"].to_pylist()}
        left = photos[(photos.lost == "") & ~photos.sha256.isin(done)].drop_duplicates("sha256")
        for path in map(Path, left.path):
            if not path.is_file():
                raise PrivlensError(f"{path} is no longer on disk. Run the same command again")
        return list(zip(left.sha256, map(Path, left.path), strict=True))

    def fill(
        self, rows: Iterable[dict[str, Any]], total: int, schema: pa.Schema, **about: Any
    ) -> None:
        for part in batched(
            progress(self._folder.parent.name, rows, total=total), PHOTOS_PER_SHARD
        ):
            scratch = self._folder / f"{self._prefix}.new.parquet"
            write_parts(scratch, schema, [pa.Table.from_pylist(part, schema)], **about)
            self.paths.append(scratch.replace(self._name(scratch)))

    def _name(self, path: Path) -> Path:
        return self._folder / f"{self._prefix}.{file_digest(path)[:16]}.parquet"
