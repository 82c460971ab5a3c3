"""Scores the stored embeddings against the vocabulary. No photo is opened."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.concepts.prompts import DEFAULT_FILE, read_prompts
from privlens.concepts.scorer import Scorer
from privlens.pipeline.job import Job
from privlens.storage import read_about, read_table, write_table


def score_concepts(job: Job) -> None:
    settings = job.settings.concepts
    own_file = settings.vocabulary and job.watch(Path(settings.vocabulary).expanduser())
    prompts = read_prompts(own_file or DEFAULT_FILE)
    scorer = Scorer(settings, prompts)
    index = job.input("embedded.parquet")
    photos = read_table(index)
    by_digest = {sha256: (scorer(views), views[0].copy()) for sha256, views in stored_views(index)}
    scores, whole = zip(*(by_digest[sha256] for sha256 in photos.sha256), strict=True)
    table = pd.DataFrame({"id": photos.id, "scores": scores, "embedding": whole})
    about = {
        "settings": settings.model_dump(exclude={"vocabulary"}),
        "prompts": prompts.model_dump(),
    }
    write_table(job.folder / "concepts.parquet", table, **about)


def stored_views(index: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each photo's hash with its (views, dimensions) embeddings."""
    for name in read_about(index)["shards"]:
        for sha256, views in read_table(index.parent / "shards" / name).itertuples(index=False):
            yield sha256, np.stack(views)
