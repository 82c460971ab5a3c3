"""The explainers that the settings add, ours and users' alike, behind one interface."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from privlens.core import plugins
from privlens.core.errors import PrivlensError
from privlens.explain.groups import Group
from privlens.models.base import Classifier
from privlens.settings.kinds import EXPLAINERS
from privlens.settings.plugins import keywords, paths_in
from privlens.settings.sections import PluginSection

# Gives (photos, k), or None for a model that it does not apply to.
Explainer = Callable[[Classifier, Group], Tensor | None]


def load_explainers(entries: list[str | PluginSection]) -> dict[str, Explainer]:
    """By the name under which their scores are stored."""
    explainers = {}
    for entry in entries:
        section = PluginSection(kind=entry) if isinstance(entry, str) else entry
        function = plugins.load(EXPLAINERS[section.kind].code)
        arguments = keywords(section, function, skip=2)
        given = (f"{key}={value}" for key, value in (section.model_extra or {}).items())
        if section.kind not in EXPLAINERS.built_in:
            function = partial(_on_dense_features, section.kind, partial(function, **arguments))
        explainers[" ".join([section.kind, *given])] = function
    return explainers


def files_of(entries: list[str | PluginSection]) -> list[Path]:
    """Those that users' explainers name in their settings."""
    sections = [PluginSection(kind=e) if isinstance(e, str) else e for e in entries]
    functions = [plugins.load(EXPLAINERS[section.kind].code) for section in sections]
    return list(
        paths_in([keywords(*pair, skip=2) for pair in zip(sections, functions, strict=True)])
    )


def _on_dense_features(
    code: str, function: Callable[..., Any], model: Classifier, group: Group
) -> Tensor | None:
    x = model.dense(group.values, group.present)
    with plugins.blamed_on(code):
        if (result := function(model, x.clone())) is None:
            return None
        scores = torch.as_tensor(result).detach().float()
    if scores.shape not in (x.shape, x.shape[:2]) or not scores.isfinite().all():
        raise PrivlensError(
            f"{code}: must give a finite score per photo and category, of shape "
            f"{tuple(x.shape[:2])}, but gave shape {tuple(scores.shape)}"
        )
    return scores.reshape(*x.shape[:2], -1).sum(2).gather(1, group.present)
