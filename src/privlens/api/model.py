"""A trained model that predicts, explains and plots."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from PIL import Image

from privlens.api.tables import ORIGIN, boxes_from_column, feature_columns
from privlens.core.errors import PrivlensError
from privlens.core.files import AnyPath, value_digest
from privlens.core.progress import progress
from privlens.explain.groups import groups
from privlens.explain.integrated_gradients import integrated_gradients
from privlens.explain.scores import score_table
from privlens.explain.shapley import shapley
from privlens.features.boxes import stacked
from privlens.images.listing import to_look_at
from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.models import store
from privlens.models.personal_scores import has_met, logit_parts
from privlens.report.figures.explanation import explanation_figure
from privlens.scanning.sources import Source, contents_of, name_of
from privlens.scanning.trained.judge import ModelJudge
from privlens.scoring.metrics import is_private
from privlens.settings.plugins import named_code
from privlens.settings.sections import ExplainSettings
from privlens.vision.finder import Finder, observe

Photos: TypeAlias = (
    pd.DataFrame | pd.Series | AnyPath | Image.Image | Iterable[AnyPath | Image.Image]
)
Method = Literal["shapley", "integrated_gradients"]


def load_model(
    path: AnyPath,
    *,
    detector: AnyPath | None = None,
    code: str | Iterable[str] = (),
    fold: int | None = None,
) -> "Model":
    """A model that the pipeline has trained, from its folder in data/train or its weights file.

    `detector`, `code` and `fold` are those of `Scanner`.

    Example:
        >>> model = privlens.load_model("data/train/demo/mlp/seed-789")
        >>> model.predict("holiday/beach.jpg")
    """
    return Model(Path(path).expanduser(), detector, named_code(code), fold)


class Model:
    """What `load_model` returns.

    Its methods take rows of `load_features`, or photos as paths, folders and PIL images. The
    detector is loaded once, when the first photo is given. A cross-validated model judges the
    photos of its own dataset by the fold that held them out, and others by the mean of its folds.

    Example:
        >>> features = privlens.load_features("demo")
        >>> model.predict(features).probability.hist()
    """

    def __init__(
        self, path: Path, detector: AnyPath | None, code: set[str], fold: int | None
    ) -> None:
        self._path, self._detector, self._code = path.resolve(), detector, code
        self._trained = store.load_model(path, code).only_fold(fold)
        self._first = self._trained.folds[0]

    def __repr__(self) -> str:
        return f"<privlens.Model {self._first.settings.kind}, {len(self.categories)} categories>"

    @property
    def categories(self) -> list[str]:
        """The objects and concepts that the model is given."""
        return self._first.vocabulary.names

    def predict(self, photos: Photos) -> pd.DataFrame:
        """A row per photo: the `probability` of private, and the `prediction` (1 is private).

        Example:
            >>> model.predict(["a.jpg", "b.heic"])
        """
        ids, x, shares = self._prepared(photos)
        probability = self._probability(x, shares)
        prediction = is_private(probability, self._thresholds(shares)).astype(int)
        return pd.DataFrame({"probability": probability, "prediction": prediction}, index=ids)

    def explain(self, photos: Photos, method: Method = "shapley") -> pd.DataFrame:
        """A row per photo and category present: `id`, `category`, `count`, `confidence`, `score`.

        A positive score is towards private. A photo's scores add up to its probability less that
        of an empty photo. A model that is given boxes has a row per box, with `left`, `top`,
        `width` and `height` as shares of the photo in the place of `count`.

        Example:
            >>> model.explain(features.head(), "integrated_gradients")
        """
        return self._explained(*self._prepared(photos), method)

    def plot(self, photo: Photos, method: Method = "shapley") -> Figure:
        """How one photo's objects lead from the empty photo's probability to its own. If the model
        is given boxes, they are drawn on the photo, of which nothing is obscured.

        Example:
            >>> model.plot(features.loc["demo-0006"]).savefig("why.pdf")
        """
        ids, x, shares = self._prepared(photo)
        if len(ids) != 1:
            raise PrivlensError(f"plot takes one photo, but was given {len(ids)}")
        start, result = (self._probability(values, shares)[0] for values in (0 * x, x))
        picture = _picture_of(photo) if self._first.takes_boxes else None
        scores = self._explained(ids, x, shares, method)
        threshold = self._thresholds(shares)[0]
        return explanation_figure(str(ids[0]), scores, start, result, threshold, picture)

    def explain_for(
        self, person: str | pd.Series, photos: Photos, known: Photos | None = None
    ) -> pd.DataFrame:
        """For a `personal` model: what most people mind in each photo, and what one person adds.

        `person` is an annotator's name, or a newcomer's answers (1 is private) about the photos in
        `known`. The result has a row per photo and category present, and one for "any photo", with
        the columns `id`, `category`, `crowd` and `personal`. A photo is private to that person if
        its values of both add up to more than zero.

        Example:
            >>> model.explain_for("annotator7", features.head())
            >>> model.explain_for(pandas.Series([1, 0]), "new.jpg", known=["bed.jpg", "dog.jpg"])
        """
        if self._first.settings.kind != "personal":
            raise PrivlensError(f"{self._path}: only a `personal` model knows who is asking")
        ids, x, shares = self._prepared(photos)
        answers = None
        if not isinstance(person, str):
            labels = np.asarray(person)
            asked = x[:0] if known is None else self._prepared(known)[1]
            if len(asked) != len(labels) or not np.isin(labels, (0, 1)).all():
                raise PrivlensError("give one answer, 1 or 0, for each photo in `known`")
            answers = asked, labels.astype(int)
        name = person if isinstance(person, str) else None
        if name is not None and not any(has_met(model, name) for model in self._trained.folds):
            raise PrivlensError(
                f"{self._path}: it has never met '{name}'. For a newcomer, give their answers"
            )
        parts = np.stack(
            [logit_parts(model, x, name, answers) for model in self._trained.folds], -1
        )
        parts = (parts * shares.numpy()[:, None, None]).sum(-1)  # (photos, 1 + categories, 2)
        rows, columns = np.nonzero(np.column_stack([np.ones(len(x)), x.any(2)]))
        names = np.array(["any photo", *self.categories])[columns]
        crowd, personal = parts[rows, columns].T
        return pd.DataFrame(
            {"id": ids[rows], "category": names, "crowd": crowd, "personal": personal}
        )

    def _prepared(self, photos: Any) -> tuple[pd.Index, torch.Tensor, torch.Tensor]:
        """Ids, features, and each fold's share in each photo's result (photos, folds)."""
        folds = len(self._trained.folds)
        if isinstance(photos, pd.Series) and "fold" in photos.index:
            attrs, photos = photos.attrs, photos.to_frame().T
            photos.attrs = attrs
        if not isinstance(photos, pd.DataFrame):
            sources = list(to_look_at(photos, []))
            if not sources:
                raise PrivlensError(f"{photos}: no photos found")
            looked_at = self._judge.map(self._inputs, sources)
            inputs, digests = zip(*progress("looking", looked_at, total=len(sources)), strict=True)
            shares = torch.full((len(sources), folds), 1 / folds)
            for row, sha256 in enumerate(digests):
                if (fold := self._trained.fold_that_held_out(sha256)) is not None:
                    shares[row] = torch.eye(folds)[fold]
            ids = pd.Index([name_of(source) or f"image {n}" for n, source in enumerate(sources)])
            if self._first.takes_boxes:
                inputs = (torch.tensor(stacked([own[0].numpy() for own in inputs])),)
            return ids.rename("id"), torch.cat(inputs), shares
        shares = torch.full((len(photos), folds), 1 / folds)
        is_own = photos.attrs.get(ORIGIN) == value_digest(self._trained.features)
        if folds > 1 and is_own and "fold" in photos:
            shares = torch.eye(folds)[photos.fold.astype(int).tolist()]
        return photos.index.rename("id"), torch.tensor(self._matrix(photos)), shares

    def _matrix(self, features: pd.DataFrame) -> np.ndarray:
        if self._first.takes_boxes:
            if "boxes" not in features:
                raise PrivlensError("this model is given boxes. Use load_features(…, boxes=True)")
            return boxes_from_column(features.boxes, self.categories)
        on_embedding = self._first.settings.inputs == "embedding"
        columns = ["embedding"] if on_embedding else feature_columns(self.categories)
        own = [name for name in self._first.vocabulary.own if name in features]
        counts = pd.DataFrame(0, features.index, [f"{name} count" for name in own])
        features = pd.concat(
            [features.rename(columns={n: f"{n} confidence" for n in own}), counts], axis=1
        )
        if absent := [name for name in columns if name not in features]:
            raise PrivlensError(f"the features lack {len(absent)} columns, such as '{absent[0]}'")
        if on_embedding:
            if features.embedding.isna().any():
                raise PrivlensError(f"{features.embedding.isna().idxmax()}: has no embedding")
            return np.stack(features.embedding).astype(np.float32)
        return features[columns].to_numpy(np.float32).reshape(len(features), len(columns) // 2, 2)

    def _probability(self, x: torch.Tensor, shares: torch.Tensor) -> np.ndarray:
        by_fold = torch.stack([model.predict(x) for model in self._trained.folds], dim=1)
        return (by_fold * shares).sum(1).numpy()

    def _thresholds(self, shares: torch.Tensor) -> np.ndarray:
        by_fold = [model.private_above for model in self._trained.folds]
        return np.average(np.broadcast_to(by_fold, shares.shape), axis=1, weights=shares.numpy())

    def _explained(
        self, ids: pd.Index, x: torch.Tensor, shares: torch.Tensor, method: str
    ) -> pd.DataFrame:
        if self._first.settings.inputs == "embedding":
            raise PrivlensError(f"{self._path}: an embedding has no names to attribute to")
        known = ["shapley", "integrated_gradients"] if self._first.has_gradients else ["shapley"]
        if method not in known:
            raise PrivlensError(f"this model is explained by {' or '.join(known)}, not '{method}'")
        scores, settings = torch.zeros(x.shape[:2]), ExplainSettings()
        batches = [
            (model, share, group)
            for model, share in zip(self._trained.folds, shares.T, strict=True)
            for group in groups(x, share.nonzero()[:, 0])
        ]
        for model, share, group in progress("explaining", batches, unit=" batches"):
            if method == "shapley":
                own = shapley(model, group, settings.exact_up_to)
            else:
                own = integrated_gradients(model, [group], settings)[0].scores.sum(2)
            scores[group.photos[:, None], group.present] += own * share[group.photos, None]
        table = score_table(self._first, x, scores)
        table.insert(0, "id", ids[table.pop("photo")])
        return table

    def _inputs(self, finder: Finder, sources: list[Source]) -> list[tuple[torch.Tensor, str]]:
        """Each photo's features, and the hash of its file."""
        contents = []
        for source in sources:
            try:
                contents.append(contents_of(source, self._judge.reads_text))
            except UnreadablePhoto as error:
                raise UnreadablePhoto(f"{name_of(source) or 'an image'}: {error}") from error
        found = observe(finder, [each.shown for each in contents])
        return [
            (self._judge.model_input(f), c.sha256) for f, c in zip(found, contents, strict=True)
        ]

    @cached_property
    def _judge(self) -> ModelJudge:
        return ModelJudge(self._path, self._detector, self._code)


def _picture_of(photo: Any) -> Image.Image | None:
    """Of what `Model.plot` is given. None for a row whose photo is not on this machine."""
    is_row = isinstance(photo, pd.Series | pd.DataFrame)
    source = Path(np.ravel(photo.get("path", ""))[0]) if is_row else next(to_look_at(photo, []))
    try:
        return read_photo(source, side=800).image
    except UnreadablePhoto:
        return None
