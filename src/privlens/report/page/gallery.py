"""The data behind the page's gallery: test photos, and each model's verdict with its reasons.

Probabilities and scores are whole tenths of a percentage point.
"""

from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from privlens.core.files import PHOTO_SUFFIXES
from privlens.core.progress import progress
from privlens.features.vocabulary import MANY_CATEGORIES
from privlens.images.thumbnails import data_url
from privlens.report import claims
from privlens.report.analysis.annotators import judged
from privlens.report.analysis.results import Results, Run
from privlens.report.figures.pictures import BOX, Pictures

SIDE = 240
MOST_SCORES = 8  # on a card; the others are summed


def gallery(results: Results) -> dict[str, Any]:
    """Without the pictures."""
    photos, vocabulary = _sample(results), results.data.vocabulary
    numbers = {name: number for number, name in enumerate(vocabulary.names)}
    features = results.data.features[results.data.features.id.isin(photos.id)]
    if len(vocabulary.own) > MANY_CATEGORIES:
        features = features[~features.category.isin(vocabulary.own)]
    entries = {
        photo.id: {
            "id": photo.id,
            # In a link. It is the same on the page with photos and on the one without.
            "key": f"photo {photo.Index + 1}" if _is_a_file_name(photo.id) else photo.id,
            "private": bool(photo.label),
            "fold": photo.fold,
            "objects": [],
            "votes": [],
        }
        for photo in photos.itertuples()
    }
    for photo, category, count, confidence in features.itertuples(index=False):
        entries[photo]["objects"].append([numbers[category], count, float(f"{confidence:.2g}")])
    for photo, *vote in _votes(results, photos).round(2).itertuples(index=False):
        entries[photo]["votes"].append(vote)
    models = [n for n in results.runs if results.kind(n) not in ("all_private", "all_public")]
    # Ready predictions have no verdict to show for a photo that their file lacks.
    models = [n for n in models if not results.runs[n][0].training.get("lacking")]
    return {
        "photos": list(entries.values()),
        "models": [
            _verdicts(results, results.runs[name][0], photos, numbers)
            for name in sorted(models or results.runs, key=lambda name: name != results.opened)
        ],
        "categories": vocabulary.names,
    }


def without_file_names(cards: dict[str, Any]) -> dict[str, Any]:
    """An id that is a path or a file's name may say who or what the photo shows."""
    return cards | {"photos": [photo | {"id": photo["key"]} for photo in cards["photos"]]}


def _is_a_file_name(name: str) -> bool:
    return "/" in name or "\\" in name or PurePath(name).suffix.lower() in PHOTO_SUFFIXES


def gallery_pictures(results: Results) -> list[dict[str, Any] | None]:
    """For each of the gallery's photos. Places are percentages of the picture."""
    pictures, ids = Pictures(results), _sample(results).id
    return [
        picture
        and {
            "image": data_url(picture.image),
            "size": picture.image.size,
            "boxes": [_percent(box) for _, *box in picture.boxes],
            "labels": [[text, *_percent(place)] for text, *place in picture.labels()],
        }
        for picture in (pictures.get(photo, SIDE) for photo in progress("gallery", ids))
    ]


def _percent(values: Any) -> list[float]:
    return [round(100 * float(value), 1) for value in values]


def _sample(results: Results) -> pd.DataFrame:
    """The errors of the row that the page opens with go in first."""
    photos = results.data.photos[results.test].sample(frac=1, random_state=0)
    order = np.argsort(~_errors(results)[photos.index], kind="stable")
    return photos.iloc[order[: results.settings.gallery_photos]].sort_index()


def _errors(results: Results) -> np.ndarray:
    return ~results.right(results.opened)[0] & results.scored(results.opened)


def sample_in_words(results: Results) -> str:
    shown, errors = _sample(results).index, _errors(results)
    title = results.title(results.opened)
    return claims.sample(len(shown), results.test.sum(), title, errors[shown].sum(), errors.sum())


def _votes(results: Results, photos: pd.DataFrame) -> pd.DataFrame:
    """Each judgement's label and, with a personal model, its logit's two parts. No names."""
    if (table := results.data.judgements) is None:
        return pd.DataFrame()
    table = table[table.id.isin(photos.id)]
    for runs in results.runs.values():
        if (own := judged(runs[0], table)) is not None:
            return own[["id", "label", "crowd", "personal"]]
    return table[["id", "label"]]


def _verdicts(
    results: Results, run: Run, photos: pd.DataFrame, numbers: dict[str, int]
) -> dict[str, Any]:
    # Each is a category's number and its score, and then the edges of its box, if it is one box's.
    scores: dict[str, list[list[float]]] = {photo: [] for photo in photos.id}
    boxes = run.box_scores()
    table = run.shapley if boxes is None else boxes[["id", "category", "score", *BOX]]
    table = table[table.id.isin(photos.id)].sort_values(
        "score", key=abs, ascending=False, kind="stable"
    )
    for photo, name, score, *box in table.groupby("id").head(MOST_SCORES).itertuples(index=False):
        scores[photo].append([numbers[name], round(1000 * score), *_percent(box)])
    explained = run.explained.loc[photos.index]
    starts = np.array(run.about["empty"])[photos.fold] if run.about["empty"] else []
    # The same few sentences recur, so each is stored once.
    changes, sentences = explained.counterfactual.fillna("").factorize()
    return {
        "name": run.model,
        "title": results.title(run.model),
        "rule": _rule(results, run.model),
        "boxes": boxes is not None,
        "private": run.predicted[photos.index].astype(int).tolist(),
        "thresholds": [round(1000 * value) for value in run.training["thresholds"]],
        "start": [round(1000 * start) for start in starts],
        "result": (1000 * run.probability[photos.index]).round().astype(int).tolist(),
        "scores": list(scores.values()),
        # 0: not explained; 1: exactly; 2: by sampling.
        "explained": (2 - explained.shapley_is_exact.astype("Int8")).fillna(0).tolist(),
        "change": changes.tolist(),
        "sentences": sentences.tolist(),
    }


def _rule(results: Results, model: str) -> dict[str, Any] | None:
    """What a rule that counts people looks at. A crowd changes no score, yet is its reason."""
    most = {"strategy_1": None, "strategy_2": 2}
    if (kind := results.kind(model)) not in most or results.models[model].drop:
        return None
    return {"person": results.data.vocabulary.person_index, "most": most[kind]}
