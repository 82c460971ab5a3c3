"""Tuned equals of the plain networks. Tests hold each to its plain form's outputs and gradients.

One stands in only for the very code that it was tuned from. So an edited or derived network runs
as it is written, and `fast_models: false` has them all do so.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from privlens.core.fingerprints import module_digest
from privlens.settings.kinds import MODELS
from privlens.settings.models import ModelSettings

# The hash of each plain module that has tuned equals here. `make tuned` renews it.
TUNED_FROM = Path(__file__).with_name("tuned_from.json")
EQUALS = {
    "privlens.models.mlp:Mlp": "privlens.models.fast.mlp:FastMlp",
    "privlens.models.ga_mlp:GaMlp": "privlens.models.fast.ga_mlp:FastGaMlp",
    "privlens.models.graph:Gpa": "privlens.models.fast.graph:FastGpa",
    "privlens.models.graph:CorrectedGpa": "privlens.models.fast.graph:FastCorrectedGpa",
    "privlens.models.graph:RepairedGpa": "privlens.models.fast.graph:FastRepairedGpa",
    "privlens.models.graph:Gip": "privlens.models.fast.graph:FastGip",
    "privlens.models.graph:RepairedGip": "privlens.models.fast.graph:FastRepairedGip",
}
TRAINING = "privlens.models.network"


def model_code(kind: str, fast: bool = True) -> str:
    """The import path of the class that runs a kind of model."""
    plain = MODELS[kind].code
    may_stand_in = fast and plain != kind and plain in EQUALS
    if may_stand_in and _is_unedited(plain.partition(":")[0]) and _is_unedited(TRAINING):
        return EQUALS[plain]
    return plain


def code_of_row(
    rows: Mapping[str, ModelSettings], row: str, fast: bool, is_frozen: bool = False
) -> dict[str, str]:
    """By kind, all the code that a row may run. Weights from elsewhere may be of any kind that is
    built in, or that another row names."""
    kinds = [rows[row].kind, *(["trained"] if is_frozen else [])]
    if rows[row].kind == "trained":
        kinds += [*MODELS.built_in, *(other.kind for other in rows.values())]
    return {kind: model_code(kind, fast) for kind in kinds}


@cache
def _is_unedited(module: str) -> bool:
    return json.loads(TUNED_FROM.read_bytes()).get(module) == module_digest(module)
