"""`python -m privlens.vision.exported.from_hub MODULE FOLDER REDUCTION PATH`: exports one of the
hub's networks. It has a process of its own, so that torch's memory is free again afterwards."""

import os
import sys
from pathlib import Path

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.vision.exported import int8
from privlens.vision.exported.tracing import trace_module
from privlens.vision.pixels import Pixels


def export(code: str, folder: Path, reduction: str, path: Path) -> None:
    module = plugins.load(code)(folder)
    examples = module.examples()
    trace_module(module, examples, path)
    if reduction == "resnet":  # in this process's place: beside torch, it would take over 2 GB
        os.execl(sys.executable, sys.executable, "-P", "-m", int8.__name__, folder, path)
    elif reduction and "pixels" in examples[0]:
        int8.reduce_transformer(path, int8.held_out(Pixels(folder)))
    elif reduction:
        int8.reduce_transformer(path, {name: given.numpy() for name, given in examples[0].items()})


if __name__ == "__main__":
    code, folder, reduction, path = sys.argv[1:]
    try:
        export(code, Path(folder), reduction, Path(path))
    except PrivlensError as error:
        sys.exit(str(error))
