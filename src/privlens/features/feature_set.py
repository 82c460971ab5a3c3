"""The features stage's files, read back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from privlens.core.same_photos import units
from privlens.core.storage import About, read_about, read_if_present, read_table
from privlens.features.boxes import box_matrix
from privlens.features.matrix import feature_matrix
from privlens.features.vocabulary import Vocabulary


@dataclass(frozen=True)
class FeatureSet:
    folder: Path
    photos: pd.DataFrame  # the usable ones, in the order of every matrix
    lost: pd.DataFrame
    features: pd.DataFrame
    vocabulary: Vocabulary
    about: About

    @classmethod
    def read(cls, path: Path) -> "FeatureSet":
        about, listed = read_about(path), read_table(path.with_name("photos.parquet"))
        photos, lost = listed[listed.lost == ""].reset_index(drop=True), listed[listed.lost != ""]
        return cls(
            path.parent, photos, lost, read_table(path), Vocabulary(**about["vocabulary"]), about
        )

    @cached_property
    def judgements(self) -> pd.DataFrame | None:
        """`id`, `annotator`, `label`, and `photo`, the row in `photos`. None without annotators."""
        table = read_if_present(self.folder / "judgements.parquet")
        return table if table is None else table.assign(photo=self.rows_of(table.id))

    @cached_property
    def boxes(self) -> pd.DataFrame:
        """The detections that count."""
        return read_table(self.folder / "boxes.parquet").query("counted")

    @cached_property
    def units(self) -> np.ndarray:
        """(photos,): a number for each unit of chance."""
        return units(self.photos)

    @cached_property
    def people(self) -> np.ndarray | None:
        """(photos,): how many each shows. None where no category means a person."""
        if not self.vocabulary.has_person:
            return None
        found = self.features[self.features.category == self.vocabulary.person]
        return found.set_index("id")["count"].reindex(self.photos.id, fill_value=0).to_numpy()

    @cached_property
    def has_only_tags(self) -> bool:
        """Whether ready detections are really tags, which a photo has once or not at all."""
        return self.about["detector"] is None and bool(self.features["count"].max() <= 1)

    def rows_of(self, ids: pd.Series) -> np.ndarray:
        return pd.Index(self.photos.id).get_indexer(ids)

    def left_out(self, inputs: str) -> np.ndarray:
        """(photos,): why a model with these inputs cannot use each, or "". A photo may have
        vanished after its objects were found, and before anything else was."""
        lacks = self.photos.reindex(columns=["lacks_concepts", "lacks_text"], fill_value=False)
        reasons = np.full(len(lacks), "", object)
        if inputs == "objects_concepts_and_text":
            reasons[lacks.lacks_text.to_numpy()] = "vanished before its text was read"
        if inputs == "boxes":
            placeless = self.boxes.id[self.boxes.left.isna()]
            reasons[self.photos.id.isin(placeless).to_numpy()] = "its objects have no boxes"
        elif inputs != "objects":
            reasons[lacks.lacks_concepts.to_numpy()] = "vanished before it was embedded"
        return reasons

    def matrix(self, inputs: str) -> np.ndarray:
        """(photos, categories, 2), (photos, boxes, 6), or the embedding's (photos, dimensions)."""
        if inputs == "boxes":
            return box_matrix(self.boxes, self.photos, self.vocabulary.objects)
        if inputs == "embedding":
            embeddings = read_table(self.folder / "embeddings.parquet").set_index("id").embedding
            rows = embeddings.index.get_indexer(self.photos.id)
            return np.where(rows[:, None] < 0, 0, np.stack(embeddings)[rows]).astype(np.float32)
        return feature_matrix(self.features, self.photos.id, self.vocabulary.seen_by(inputs).names)
