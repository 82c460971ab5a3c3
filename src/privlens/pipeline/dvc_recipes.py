"""`python -m privlens.pipeline.dvc_recipes`: one file per DVC stage that changes with its recipe.

dvc.yaml depends on these files instead of on source paths, so that it needs no list of modules
and works alike in a checkout and beside an installed package.
"""

from pathlib import Path

from privlens.core.files import value_digest, write_text
from privlens.core.fingerprints import recall_parsed
from privlens.pipeline.freshness import stale_tasks
from privlens.pipeline.receipts import PARSED_CODE
from privlens.pipeline.tasks import RULES, all_tasks
from privlens.settings.loading import load_settings


def main() -> None:
    recall_parsed(PARSED_CODE)
    settings = load_settings()
    tasks = all_tasks(settings)
    early = [task for task in tasks if RULES[task.rule] in ("dataset", "detect")]
    for stage in dict.fromkeys(RULES.values()):
        recipes = [[task.settings_digest, task.code] for task in tasks if RULES[task.rule] == stage]
        path, digest = Path("data/recipes", settings.dataset, stage), value_digest(recipes)
        lines = path.read_text().splitlines() if path.exists() else []
        if lines[:1] != [digest]:
            lines = [digest]
        elif stage == "detect" and stale_tasks(early):
            # DVC does not know the photos, nor a user's detections or weights.
            lines = [digest, value_digest(lines)]
        write_text(path, "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
