"""DIPA2 (Xu et al., CC BY 4.0). Its annotators judged objects; the label per photo is our rule."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from privlens.core.errors import PrivlensError
from privlens.core.files import Watch, unwatched
from privlens.core.spreadsheets import Table
from privlens.core.table_files import read_json
from privlens.core.votes import in_words, is_private_by
from privlens.datasets.base import Context, Dataset, Flagged, Judgement, Listed
from privlens.datasets.dipa2_archive import in_results_part, unpacked
from privlens.settings.datasets import Dipa2Dataset

NOTE = (
    "DIPA2 (Xu et al.) has no label per photo. By privlens's own rule, a photo is private when "
    "{} of its annotators flagged an object that they would not share beyond close relations."
)
SUBGROUPS = ("country", "age", "gender")
AGES = {"18 to 29": range(18, 30), "30 to 44": range(30, 45), "45 or more": range(45, 120)}
# In `sharingOwner`: regular relationships, acquaintances, the public, a broadcast.
WIDE_AUDIENCES = slice(2, 6)


def load(settings: Dipa2Dataset, context: Context) -> Dataset:
    # What came out of the archive has been checked, and a clone may unpack it anew.
    watch: Watch = context.watch if _own_root(settings) else unwatched
    root = _own_root(settings) or unpacked(settings, context.timeout_seconds)
    index = root / "img_annotation_map.json"
    if not index.is_file():
        raise PrivlensError(
            f"{index}: not found. Set the dataset's 'root' to DIPA2's folder, "
            "or to null to download it"
        )
    present = {path.stem for path in watch(root / "images").glob("*.jpg")}
    if settings.part == "results":
        present = set(filter(in_results_part, present))
    if unknown := set(settings.subgroups) - set(SUBGROUPS):
        raise PrivlensError(f"DIPA2 has no subgroup '{min(unknown)}'; choose from {SUBGROUPS}")
    photos, judgements = [], []
    for photo, platforms in read_json(watch(index)).items():
        if photo in present:
            own = [
                _judgement(photo, watch(root / "annotations" / platform / "labels" / name))
                for platform, names in platforms.items()
                for name in names
            ]
            label = is_private_by(settings.votes, sum(vote.label for vote in own), len(own))
            photos.append(Listed(photo, int(label), path=str(root / "images" / f"{photo}.jpg")))
            judgements += own
    if not photos:
        raise PrivlensError(f"{root / 'images'}: holds none of DIPA2's photos")
    flagged = {box for box in _flagged(watch(root / "annotations.csv")) if box.id in present}
    people = {
        path.stem: _person(watch(path)) for path in root.glob("annotations/*/workerinfo/*.json")
    }
    subgroups = {
        column: [people.get(vote.annotator, {}).get(column, "") for vote in judgements]
        for column in settings.subgroups
    }
    note = NOTE.format(in_words(settings.votes))
    return Dataset(
        photos, note, flagged=sorted(flagged), judgements=judgements, subgroups=subgroups
    )


def fetch(settings: Dipa2Dataset, context: Context) -> None:
    if not _own_root(settings):
        unpacked(settings, context.timeout_seconds)


def _own_root(settings: Dipa2Dataset) -> Path | None:
    return Path(settings.root).expanduser() if settings.root else None


def _person(path: Path) -> dict[str, str]:
    about = read_json(path)
    age = str(about.get("age", "")).strip()
    band = next((name for name, ages in AGES.items() if age.isdecimal() and int(age) in ages), "")
    country = str(about.get("nationality", "")).replace("U.K.", "UK")
    return {"country": country, "age": band, "gender": str(about.get("gender", ""))}


def _judgement(photo: str, path: Path) -> Judgement:
    answers = read_json(path)
    try:
        flagged: list[Any] = [
            a for a in answers["defaultAnnotation"].values() if not a["ifNoPrivacy"]
        ]
        flagged += answers["manualAnnotation"].values()
        is_private = any(not any(entry["sharingOwner"][WIDE_AUDIENCES]) for entry in flagged)
        return Judgement(photo, answers.get("workerId") or path.stem, int(is_private))
    except (KeyError, TypeError, AttributeError) as error:
        raise PrivlensError(f"{path}: not a DIPA2 annotation ({error!r})") from error


def _flagged(path: Path) -> Iterator[Flagged]:
    columns = {name: [name] for name in ("imagepath", "dipacategory", "bbox", "width", "height")}
    for row in Table(path, columns):
        photo, kind = Path(row["imagepath"]).stem, row["dipacategory"]
        across, down = row.number("width"), row.number("height")
        try:
            for left, top, width, height in json.loads(row["bbox"]):
                yield Flagged(photo, kind, left / across, top / down, width / across, height / down)
        except (ValueError, TypeError, ZeroDivisionError):
            row.refuse(f"bbox '{row['bbox']}' is not a list of boxes")
