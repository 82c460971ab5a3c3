"""`python -m privlens.pipeline.dvc_select`: DVC's first stage.

DVC cannot be told of the installed code, or of users' files at any path. So each later stage
depends on a file in data/recipes/, which changes here when that stage has work that DVC cannot see.
"""

from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.core.files import source_digest, value_digest, walk, write_text
from privlens.core.fingerprints import keep_parsed, recall_parsed
from privlens.pipeline import git_privacy
from privlens.pipeline.judge import Judge
from privlens.pipeline.receipts import PARSED_CODE, RECEIPT
from privlens.pipeline.recipes import Recipe
from privlens.pipeline.startup import errors_in_one_line, start
from privlens.report.places import DETAILS, remove_outdated_with_photos
from privlens.settings.study import Settings
from privlens.settings.users_files import OWN_SUFFIXES, STAGES, among_results
from privlens.settings.yaml_files import PARAMS, read_yaml

RECIPES = Path("data/recipes")
# The folders of each of DVC's stages.
FOLDERS = {
    "dataset": ["data/dataset"],
    "detect": ["data/download", "data/detect"],
    "features": ["data/features"],
    "train": ["data/train"],
    "explain": ["data/explain"],
    "report": ["reports"],
}
DETAILS_SUFFIXES = (".parquet", ".csv", ".png", ".pdf", ".txt", ".css")
EXPERIMENTS = (".dvc", "tmp", "exps")


def main() -> None:
    settings = start({}, is_main_process=True)
    params = read_yaml(PARAMS)
    entries = set(params["datasets"])
    for name in (*entries, *params.get("comparisons", ())):
        if not isinstance(name, str):
            raise PrivlensError(f"{PARAMS}: DVC would pass over the entry {name}. Put it in quotes")
    for name in sorted(settings.datasets.keys() - entries):
        raise PrivlensError(
            f"{PARAMS}: DVC records only the entries of `datasets`. Add `{name}: {{}}` there"
        )
    _refuse_users_files([*settings.datasets, *settings.comparisons])
    git_privacy.protect()
    remove_outdated_with_photos(Path("reports"))
    recall_parsed(PARSED_CODE)
    judge = Judge(settings)
    for name in settings.datasets:
        for stage, folders in FOLDERS.items():
            jobs = _which_jobs(settings.for_dataset(name), stage)
            _write_recipe(judge, RECIPES / name / stage, jobs, [Path(f, name) for f in folders])
    for name in settings.comparisons:
        _write_recipe(judge, RECIPES / name / "compare", [], [Path("reports", name)])
    judge.save()
    keep_parsed(PARSED_CODE)


def _which_jobs(settings: Settings, stage: str) -> object:
    """What adds a job to a stage. A job that has never run has no receipt to say so."""
    if stage == "detect":
        return [settings.detector is None, settings.uses_concepts, settings.uses_text]
    runs = {row: settings.runs(row) for row in settings.rows}
    return {"train": runs, "explain": [runs, settings.explains_on_pixels]}.get(stage)


def _write_recipe(judge: Judge, path: Path, jobs: object, folders: list[Path]) -> None:
    """Its second line names the last change that made a receipt fail. It stays once they hold."""
    change = path.read_text().splitlines()[1:] if path.exists() else []
    receipts = sorted(receipt for folder in folders for receipt in folder.rglob(RECEIPT))
    if stale := [receipt.parent for receipt in receipts if _has_unseen_work(judge, receipt.parent)]:
        change = [value_digest([_present_state(judge, folder) for folder in stale])]
    write_text(path, "".join(f"{line}\n" for line in (value_digest(jobs), *change)))


def _has_unseen_work(judge: Judge, folder: Path) -> bool:
    receipt = judge.receipt(folder)
    if not receipt or judge.damaged(folder):  # DVC sees that by itself
        return False
    for name, digest in receipt.sources.items():
        _refuse_edited_original(name, digest)
    is_left_over = receipt.rule and not Recipe.of(judge.settings, receipt.rule, receipt.wildcards)
    return not (is_left_over or judge.holds(folder))


def _present_state(judge: Judge, folder: Path) -> list[object]:
    """Of all that its job, and the jobs before it, would be given now."""
    state: list[object] = []
    for receipt in judge.lineage(folder).values():
        recipe = Recipe.of(judge.settings, receipt.rule, receipt.wildcards)
        files = [*receipt.sources, *receipt.replaceable, *receipt.inputs]
        state += [recipe and recipe.facts(recipe.code), list(map(judge.digest, files))]
    return state


def _refuse_users_files(names: list[str]) -> None:
    """DVC would push them, and `dvc exp run` would delete those that it has not recorded."""
    for name in names:
        folders = {
            Path("data", stage, name): OWN_SUFFIXES for stage in STAGES if stage != "recipes"
        }
        for folder, ours in (folders | {Path("reports", name, DETAILS): DETAILS_SUFFIXES}).items():
            for path in walk(folder, housekeeping=False) if folder.is_dir() else ():
                if path.suffix not in ours and path.name not in (RECEIPT, "on_disk"):
                    raise PrivlensError(among_results(path))


def _refuse_edited_original(name: str, digest: str | None) -> None:
    """`dvc exp run --temp` and `--queue` run in a copy that has only git's files. One that is
    absent there contradicts no receipt, although it may have been edited in the workspace."""
    for copies in Path.cwd().parents:
        is_absent_here = copies.parts[-3:] == EXPERIMENTS and not Path(name).exists()
        if is_absent_here and source_digest(copies.parents[2] / name) not in (None, digest):
            raise PrivlensError(
                f"{name} has changed, but git does not hold it, so this experiment would use its "
                "old contents. Run `dvc repro` in the workspace first, or `git add` it"
            )


if __name__ == "__main__":
    with errors_in_one_line():
        main()
