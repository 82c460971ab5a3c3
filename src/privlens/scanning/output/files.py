"""The scan's files. Each takes results one by one, so none grows in memory."""

import csv
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from privlens.core.errors import PrivlensError
from privlens.core.files import PHOTO_SUFFIXES, atomic, real_path
from privlens.scanning.results import ScanResult

Writer = Callable[[ScanResult], object]


@contextmanager
def csv_file(path: Path) -> Iterator[Writer]:
    from privlens.core.spreadsheets import as_text

    def cells(result: ScanResult) -> list[str]:
        kinds = dict.fromkeys(f"{finding.kind} ({finding.level})" for finding in result.findings)
        reasons, notes, findings = map("; ".join, (result.reasons, result.notes, kinds))
        return [result.path, result.verdict, reasons, notes, result.level or "", findings]

    # The byte-order mark makes Excel read UTF-8.
    with _output(path, "utf-8-sig", b"path,verdict,reasons,notes") as stream:
        writer = csv.writer(stream)
        writer.writerow(["path", "verdict", "reasons", "notes", "level", "findings"])
        yield lambda result: writer.writerow(map(as_text, cells(result)))


@contextmanager
def html_file(path: Path) -> Iterator[Writer]:
    from privlens.scanning.output.gallery import gallery

    mark = b"<title>privlens scan</title>"
    with _output(path, "utf-8", mark) as stream, gallery(stream) as add:
        yield add


@contextmanager
def _output(path: Path, encoding: str, mark: bytes) -> Iterator[TextIO]:
    """Replaces only an earlier output, which has `mark` near its start. After `--csv *`, the
    shell has made the first photo the output."""
    if path.exists() and not path.is_dir() and (not path.is_file() or _is_standard_stream(path)):
        with path.open(
            "a", encoding=encoding, errors="backslashreplace", newline=""
        ) as stream:  # a pipe or a device
            yield stream
        return
    target = real_path(path)  # a link is written through
    if target.suffix.lower() in PHOTO_SUFFIXES or target.is_dir():
        raise PrivlensError(f"{path}: name a file to write, not a photo or a folder")
    if target.exists() and target.stat().st_size:
        with target.open("rb") as existing:
            if mark not in existing.read(1000):
                raise PrivlensError(
                    f"{path}: is no earlier output of a scan, so it is not replaced"
                )
    with (
        atomic(target, private=True) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as stream,
    ):
        yield stream


def _is_standard_stream(path: Path) -> bool:
    """As /dev/stdout is, even where it leads to a file."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(number)) for number in (1, 2))
    return False
