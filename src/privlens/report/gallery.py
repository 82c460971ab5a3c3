"""The data behind the page's gallery: test photos, and each model's verdict with its reasons."""

from typing import Any

import pandas as pd

from privlens.core.progress import progress
from privlens.images.thumbnails import data_url
from privlens.report.pictures import Pictures
from privlens.report.results import Results, Run

SIDE = 220


def gallery(results: Results) -> dict[str, Any]:
    photos = results.data.photos[results.test]
    size = min(len(photos), results.settings.gallery_photos)
    photos = photos.sample(size, random_state=0).sort_index()
    features = results.data.features[results.data.features.id.isin(photos.id)]
    held: dict[str, list[tuple[str, int]]] = {photo: [] for photo in photos.id}
    for photo, category, count, _ in features.itertuples(index=False):
        held[photo].append((category, count))
    pictures, entries = Pictures(results), []
    for photo, label in progress("gallery", zip(photos.id, photos.label, strict=True), total=size):
        entry = {"id": photo, "private": bool(label), "objects": held[photo]}
        if picture := pictures.get(photo, SIDE):
            boxes = [
                [name, *(round(100 * value, 1) for value in box)] for name, *box in picture.boxes
            ]
            entry |= {"image": data_url(picture.image), "boxes": boxes}
        entries.append(entry)
    models = [
        name for name in results.runs if results.kind(name) not in ("all_private", "all_public")
    ]
    models.sort(key=lambda name: name != "ga_mlp")
    return {
        "photos": entries,
        "models": [_verdicts(results.runs[name][0], photos, held) for name in models],
        "categories": sorted(set(features.category)),
    }


def _verdicts(
    run: Run, photos: pd.DataFrame, held: dict[str, list[tuple[str, int]]]
) -> dict[str, Any]:
    scores = {
        (photo, name): round(score, 3) for photo, name, score in run.shapley.itertuples(index=False)
    }
    explained = run.explained.loc[photos.index]
    # The same few sentences recur, so each is stored once.
    changes, sentences = explained.counterfactual.fillna("").factorize()
    return {
        "name": run.model,
        "private": run.predicted[photos.index].astype(int).tolist(),
        "percent": (100 * run.probability[photos.index]).round().astype(int).tolist(),
        "scores": [[scores.get((photo, name)) for name, _ in held[photo]] for photo in photos.id],
        "sampled": (~explained.shapley_is_exact.fillna(True)).astype(int).tolist(),
        "change": changes.tolist(),
        "sentences": sentences.tolist(),
    }
