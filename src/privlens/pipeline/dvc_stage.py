"""`python -m privlens.pipeline.dvc_stage STAGE NAME`: what DVC runs for a changed stage."""

import sys

from privlens.pipeline.dvc_files import list_recorded
from privlens.pipeline.dvc_recipes import as_a_stage, is_finished, snakemake
from privlens.pipeline.dvc_unselected import keep_as_recorded
from privlens.pipeline.tasks import all_tasks
from privlens.settings.loading import load_settings


def main(stage: str, name: str) -> None:
    settings = load_settings()
    if name not in (*settings.selected, settings.comparison):
        keep_as_recorded(name)
    elif stage != "dataset" and not is_finished(all_tasks(settings)):  # `select` has listed them
        snakemake(stage)
    list_recorded(settings, also=[f"{stage}@{name}"])


if __name__ == "__main__":
    with as_a_stage():
        main(*sys.argv[1:])
