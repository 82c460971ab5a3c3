"""Exports on disk, by the weights' hash, the runtime's version and the exporting code."""

import json
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest, write_json
from privlens.core.fingerprints import module_digest
from privlens.vision import onnx_runtime

EXPORT = re.compile(r"(.+\.[0-9a-f]{24})(\.[0-9a-f]{8}|-partial)\.onnx")  # its key comes first


class NotExported(PrivlensError):
    """The network has to run in torch."""


def exported(
    name: str, weights: str, made_from: object, export: Callable[[Path], None]
) -> onnx_runtime.Session:
    def write(path: Path) -> None:
        export(path)
        onnx_runtime.optimise(
            path, onnx_runtime.FOR_ANY_PROCESSOR
        )  # it then loads in half the time

    return onnx_runtime.session(exported_file(name, weights, made_from, write))


def exported_file(
    name: str, weights: str, made_from: object, export: Callable[[Path], None]
) -> Path:
    """`export` writes the network to the path that it is given. It is called only if the cache has
    no intact file for the hash of these `weights`, and for the code that it is `made_from`."""
    code = module_digest("privlens.vision.exported.tracing")
    key = f"{name}.{value_digest([weights, made_from, onnx_runtime.VERSION, code])[:24]}"
    folder = user_cache_path("privlens") / "exports"
    try:
        _claim(folder, [name, weights], key)
        if not (path := _intact(folder, key)):
            with FileLock(folder / "lock"):  # one at a time: each takes over a gigabyte
                _remove_unclaimed(folder, keep=key)
                path = _intact(folder, key) or _export(folder, key, export)
    except OSError as error:
        raise NotExported(f"{folder}: {error.strerror}") from error
    return path


def _claim(folder: Path, network: list[str], key: str) -> None:
    """Notes which export of a network this installation needs, in place of any earlier one."""
    installation = [sys.prefix, __file__]
    path = folder / "claims" / value_digest([installation, network])[:32]
    claim = {"key": key, "installation": installation}
    with suppress(OSError):  # a cache that cannot be written may still be read
        if not path.exists() or key.encode() not in path.read_bytes():
            write_json(path, claim)


def _remove_unclaimed(folder: Path, keep: str) -> None:
    """The exports that no installation needs which still exists."""
    needed = {keep}
    for path in folder.glob("claims/[!.]*"):
        with suppress(ValueError, LookupError):
            claim = json.loads(path.read_bytes())
            if all(Path(part).exists() for part in claim["installation"]):
                needed.add(claim["key"])
                continue
        path.unlink()
    for path in folder.iterdir():
        if (ours := EXPORT.fullmatch(path.name)) and ours[1] not in needed:
            path.unlink()


def _intact(folder: Path, key: str) -> Path | None:
    """A file's name holds its checksum: damaged weights would still load, and find nothing."""
    stored = folder.glob(f"{key}.*.onnx")
    return next((path for path in stored if path.suffixes[-2][1:] == _checksum(path)), None)


def _export(folder: Path, key: str, export: Callable[[Path], None]) -> Path:
    for damaged in folder.glob(f"{key}.*.onnx"):
        damaged.unlink()
    scratch = folder / f"{key}-partial.onnx"
    try:
        export(scratch)
        return scratch.replace(folder / f"{key}.{_checksum(scratch)}.onnx")
    finally:
        scratch.unlink(missing_ok=True)


def _checksum(path: Path) -> str:
    total = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            total = zlib.crc32(block, total)
    return f"{total:08x}"
