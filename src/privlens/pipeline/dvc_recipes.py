"""`python -m privlens.pipeline.dvc_recipes`: one file per DVC stage that changes with its code.

dvc.yaml depends on these files instead of on source paths, so that it needs no list of modules
and works alike in a checkout and beside an installed package.
"""

from collections import defaultdict
from pathlib import Path

from privlens.files import value_digest, write_text
from privlens.pipeline.recipes import RULES, recipe
from privlens.settings.loading import load_settings


def main() -> None:
    settings = load_settings()
    runs = [(model, run) for model in settings.rows for run in settings.runs(model)]
    by_stage: dict[str, list[str]] = defaultdict(list)
    for rule, (_, stage) in RULES.items():
        jobs = runs if stage in ("train", "explain") else [("", "")]
        by_stage[stage] += [recipe(settings, rule, *job) for job in jobs]
    for stage, recipes in by_stage.items():
        write_text(Path("data/recipes", settings.dataset, stage), value_digest(recipes) + "\n")


if __name__ == "__main__":
    main()
