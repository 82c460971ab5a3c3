"""Costly results kept per photo, by the hash of its bytes, in small files that check themselves."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest
from privlens.core.progress import progress
from privlens.core.storage import About, read_about, read_arrow, write_parts
from privlens.core.version import loaded_versions
from privlens.core.workers import batched
from privlens.download.kept import KEPT, keep_shards
from privlens.download.losses import VANISHED

# A crash loses at most one shard's work.
PHOTOS_PER_SHARD = 32
log = logging.getLogger(__name__)


class Shards:
    """Files named `<kind>.<key>.<hash of the file>.parquet`. The key says what made them."""

    def __init__(self, folder: Path, kind: str, key: str) -> None:
        self._folder, self._prefix = folder / "shards", f"{kind}.{key[:16]}"
        self._kept = folder.parents[2] / KEPT.name
        self.paths: list[Path] = []
        for path in sorted(self._folder.glob(f"{self._prefix}.*.parquet")):
            if path == self._name(path):
                self.paths.append(path)
            else:
                log.warning("%s is damaged; its photos are done again", path)
                path.unlink()
        keep_shards(self.paths, self._kept)

    def tables(self) -> Iterator[pa.Table]:
        return map(read_arrow, self.paths)

    def held(self) -> set[str]:
        """The hashes of the photos that have a result."""
        return photos_in(self.paths)

    def noted(self, fact: str) -> list[Any]:
        """The different values that the shards give for a fact about what made them."""
        values = [read_about(path).get(fact) for path in self.paths]
        return [value for n, value in enumerate(values) if value and value not in values[:n]]

    def pending(
        self, photos: pd.DataFrame, outdated: Sequence[Path] = (), outdated_will_do: bool = False
    ) -> dict[str, Path]:
        """By its hash, the path of each distinct photo that has no result and can be looked at.
        One that has vanished keeps the result that it has in the `outdated` shards. If those
        will do, so does any that is not on disk."""
        wanted = set(photos.sha256[photos.lost == ""]) - self.held()
        left = photos[photos.sha256.isin(self._take_over(wanted, self.of_other_datasets()))]
        has_vanished = left.detail.str.startswith(VANISHED)
        if outdated_will_do:
            has_vanished |= left.sha256.isin(photos_in(outdated)) & ~left.path.map(os.path.isfile)
        self._take_over(set(left.sha256[has_vanished]), outdated)
        paths = dict(zip(left.sha256[~has_vanished], left.path[~has_vanished], strict=True))
        for path in map(Path, paths.values()):
            if not path.is_file():
                raise PrivlensError(f"{path} is no longer on disk. Run the same command again")
        return {sha256: Path(path) for sha256, path in paths.items()}

    def fill(
        self,
        rows: Iterable[dict[str, Any]],
        total: int,
        schema: pa.Schema,
        about: Callable[[], About] = dict,
    ) -> None:
        shown = progress(self._folder.parent.name, rows, total=total)
        for part in batched(shown, PHOTOS_PER_SHARD):
            self._add(pa.Table.from_pylist(part, schema), about() | {"versions": loaded_versions()})

    def of_other_datasets(self) -> Iterator[Path]:
        """Other intact shards with the same key: in data/detect/<dataset>/<stage>/shards/, and
        those that are only kept."""
        pattern = f"{self._prefix}.*.parquet"
        others = self._folder.parents[2].glob(f"*/{self._folder.parent.name}/shards/{pattern}")
        names = {path.name for path in self.paths}
        for path in [*sorted(others), *sorted(self._kept.glob(pattern))]:
            if path.name not in names and path.name == self._name(path).name:
                names.add(path.name)
                yield path

    def _take_over(self, digests: set[str], shards: Iterable[Path]) -> set[str]:
        """Copies these photos' results from other shards. Returns the photos that none holds."""
        for path in shards if digests else ():
            table = read_arrow(path)
            if found := digests.intersection(table["sha256"].to_pylist()):
                log.info("%d photos keep their results from %s", len(found), path)
                self._add(table.filter(pc.field("sha256").isin(found)), read_about(path))
                digests = digests - found
        return digests

    def _add(self, table: pa.Table, about: About) -> None:
        scratch = self._folder / f"{self._prefix}.new.parquet"
        write_parts(scratch, table.schema, [table], **about)
        self.paths.append(scratch.replace(self._name(scratch)))
        keep_shards(self.paths[-1:], self._kept)

    def _name(self, path: Path) -> Path:
        return self._folder / f"{self._prefix}.{file_digest(path)[:16]}.parquet"


def photos_in(shards: Iterable[Path]) -> set[str]:
    return {sha256 for path in shards for sha256 in read_arrow(path)["sha256"].to_pylist()}
