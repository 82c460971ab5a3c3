"""Scores the stored embeddings against the vocabulary. No photo is opened."""

from dataclasses import dataclass
from pathlib import Path

from privlens.settings.study import Settings
from privlens.settings.vision import ConceptSettings
from privlens.stages.job import Job, Stage
from privlens.vision.concepts.prompts import DEFAULT_FILE, PromptSet, read_prompts

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "version 1"


@dataclass(frozen=True)
class Reads:
    encoder: ConceptSettings
    prompts: PromptSet


def reads(settings: Settings) -> Reads | None:
    if not settings.uses_concepts:
        return None
    return Reads(
        encoder=settings.concepts.encoder(),
        prompts=read_prompts(Path(settings.concepts.vocabulary or DEFAULT_FILE).expanduser()),
    )


def run(job: Job[Reads]) -> None:
    import pandas as pd

    from privlens.core.storage import read_about, read_table, write_table
    from privlens.vision.concepts.embedding import stored_views
    from privlens.vision.concepts.scorer import Scorer

    given, index = job.reads, job.input("embedded")
    embedded, encoder = read_about(index), given.encoder
    if embedded.get("revision"):  # the commit that a branch stood for
        encoder = encoder.model_copy(update={"revision": embedded["revision"][0]})
    scorer, photos = Scorer(encoder, given.prompts), read_table(index)
    by_digest = {sha256: (scorer(views), views[0].copy()) for sha256, views in stored_views(index)}
    scores, whole = zip(*(by_digest[sha256] for sha256 in photos.sha256), strict=True)
    write_table(
        job.outputs["concepts"],
        pd.DataFrame({"id": photos.id, "scores": scores, "embedding": whole}),
        settings=encoder.model_dump(exclude={"vocabulary"}),
        prompts=given.prompts.model_dump(),
        **{fact: embedded.get(fact, []) for fact in ("precision", "versions")},
    )


STAGE = Stage(reads, run)
