"""Exports on disk, by the weights' hash, the runtime's version and the exporting code."""

import zlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest
from privlens.core.fingerprints import module_digest
from privlens.vision import onnx_runtime


class NotExported(PrivlensError):
    """The network has to run in torch."""


def exported(name: str, made_from: object, export: Callable[[Path], None]) -> onnx_runtime.Session:
    return onnx_runtime.session(exported_file(name, made_from, export))


def exported_file(name: str, made_from: object, export: Callable[[Path], None]) -> Path:
    """`export` writes the network to the path that it is given. It is called only if the cache
    has no intact file for `made_from`."""
    code = module_digest("privlens.vision.exported.tracing")
    key = f"{name}.{value_digest([made_from, onnx_runtime.VERSION, code])[:24]}"
    folder = user_cache_path("privlens") / "exports"
    try:
        if not (path := _intact(folder, key)):
            with FileLock(folder / "lock"):  # one at a time: each takes over a gigabyte
                path = _intact(folder, key) or _export(folder, key, export)
    except OSError as error:
        raise NotExported(f"{folder}: {error.strerror}") from error
    return path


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
