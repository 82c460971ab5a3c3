"""VISPR (Orekondy et al.) as its authors distribute it. A photo is public if it is marked safe."""

from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.table_files import read_json
from privlens.datasets.base import Context, Dataset, Listed
from privlens.settings.datasets import Vispr

SAFE = "a0_safe"
NOTE = f"A photo of VISPR (Orekondy et al.) is public if it has the attribute {SAFE}."


def load(settings: Vispr, context: Context) -> Dataset:
    root, photos, attributes = Path(settings.root).expanduser(), dict[str, Listed](), []
    for split in ("train", "val", "test"):
        listing = context.watch(root / f"{split}2017.txt")
        if not listing.is_file():
            raise PrivlensError(f"{listing}: not found. Set the dataset's 'root' to VISPR's folder")
        for name in listing.read_text("utf-8-sig").split():
            entry = read_json(path := context.watch(root / name))
            try:
                photo, labels, image = str(entry["id"]), entry["labels"], root / entry["image_path"]
                attributes.append(";".join(labels))
            except (KeyError, TypeError) as error:
                raise PrivlensError(f"{path}: not a VISPR annotation ({error!r})") from error
            if photo in photos:
                raise PrivlensError(f"{listing}: the photo '{photo}' is listed twice")
            photos[photo] = Listed(photo, int(SAFE not in labels), split, str(image))
    subgroups = {"attributes": attributes} if "attributes" in settings.subgroups else {}
    return Dataset([*photos.values()], NOTE, subgroups=subgroups)
