"""`privlens upgrade`: backs up and renews our files, and keeps what the user has added."""

import io
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from privlens.core.errors import PrivlensError
from privlens.core.files import write_text
from privlens.core.git import ask_git, tracked_files
from privlens.download.kept import keep_shards
from privlens.pipeline import git_privacy
from privlens.pipeline.private_files import private_content
from privlens.pipeline.startup import lock_workspace
from privlens.pipeline.terminal import DOING, TARGETS
from privlens.pipeline.workspace import (
    LOCK,
    PIPELINE,
    SNAKEFILE,
    is_checkout,
    needs_upgrade,
    workspace_files,
)
from privlens.settings.commenting import commented_out
from privlens.settings.loading import load_settings
from privlens.settings.yaml_files import PARAMS, read_yaml

BACKUPS = Path("upgrade-backups")
PROFILE = Path("workflow/profiles/default/config.yaml")
RETIRED_OPTIONS = ("drop-metadata", "ignore-incomplete", "max-checksum-file-size")
# The first release copied these into each workspace.
RULE_FILES = [
    Path(f"workflow/rules/{name}.smk")
    for name in ("common", "dataset", "detect", "features", "train", "explain", "report")
]
# It also had git hold these. They may show photos, and are DVC's now.
ONCE_IN_GIT = ("index.html", "figure2.png", "figure2.pdf", "figure3.png", "figure3.pdf")
STATEMENT = re.compile(r"(?m)^(?:rule|checkpoint|include:) +\"?([^:\"\n]+).*(?:\n(?:[ \t].*)?$)*")


def upgrade() -> Iterator[str]:
    """In the current folder. Yields a line for each thing that is done, or left to the user.
    If it is cut short, repeating it does the rest."""
    if not (PARAMS.is_file() and SNAKEFILE.is_file()):
        raise PrivlensError(f"{Path.cwd()}: this is no workspace. `privlens init` makes one")
    load_settings()
    lock_workspace(Path.cwd())
    # Release 0.2.0 held results that DVC had deleted in .snakemake/.
    for pattern in ("data/detect/*/*/shards/*", ".snakemake/privlens/unrecorded/**/shards/*"):
        keep_shards(Path().glob(f"{pattern}.parquet"))
    if needs_upgrade() and not is_checkout():
        yield from _replace(_renewed_files())
        yield from _what_git_holds()
    _check_out_what_is_missing()
    git_privacy.protect()
    yield "The workspace is up to date."


def _renewed_files() -> dict[Path, str | None]:
    """In the order of writing: the new text of each, or None for one that goes."""
    shipped = {Path(name): text for name, text in workspace_files().items()}
    renewed: dict[Path, str | None] = {PARAMS: _without_entries_never_run()}
    if "ALL_RULES" not in _text(SNAKEFILE):
        renewed[SNAKEFILE] = _with_own_rules(shipped[SNAKEFILE])
    renewed |= {path: None for path in RULE_FILES if BACKUPS.exists() or SNAKEFILE in renewed}
    if git_privacy.BEGIN not in _text(git_privacy.GITIGNORE):
        renewed[git_privacy.GITIGNORE] = shipped[git_privacy.GITIGNORE]
    for path in (Path(".dvcignore"), Path(".gitattributes")):
        lines = [*_text(path).splitlines(), *shipped[path].splitlines()]
        renewed[path] = "".join(f"{line}\n" for line in dict.fromkeys(lines))
    renewed[Path("data/README.md")] = shipped[Path("data/README.md")]
    options = read_yaml(PROFILE) if PROFILE.exists() else {}
    own = {key: value for key, value in options.items() if key not in RETIRED_OPTIONS}
    own.pop("rerun-triggers", None)
    renewed[PROFILE] = _with_own_keys(shipped[PROFILE], own)
    renewed[PIPELINE] = _with_own_keys(shipped[PIPELINE], read_yaml(PIPELINE))
    return renewed


def _replace(renewed: dict[Path, str | None]) -> Iterator[str]:
    changed = {path: text for path, text in renewed.items() if (text or "") != _text(path)}
    backup = next(path for n in count(1) if not (path := BACKUPS / str(n)).exists())
    for path in filter(Path.exists, changed):
        (backup / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, f"{backup / path}.old")  # so that neither git nor DVC acts on it
    for path, text in changed.items():
        if text is None:
            path.unlink()
        else:
            write_text(path, text)
        yield f"{'Removed' if text is None else 'Renewed'} {path}"
    if PARAMS in changed:
        yield f"`dvc repro` runs every entry of {PARAMS}, so those never run are commented out."
    yield f"Your own rules and stages are kept. Any other edits of these files are in {backup}/"


def _without_entries_never_run() -> str:
    settings = load_settings()
    recorded = {key.partition("@")[2] for key in _locked_stages() if not key.startswith("dataset@")}
    has_run = recorded | {path.name for path in Path().glob("data/detect/*")}
    has_run |= {path.parent.name for path in Path().glob("reports/*/comparison.csv")}
    wanted = has_run | {settings.dataset, settings.comparison or settings.dataset}
    for comparison in settings.comparisons.keys() & wanted:
        wanted |= set(settings.comparisons[comparison])
    for name in wanted & settings.datasets.keys():
        while like := settings.datasets[name].like:
            wanted.add(name := like)
    return commented_out(PARAMS, _text(PARAMS), ("datasets", "comparisons"), wanted)


def _with_own_rules(snakefile: str) -> str:
    """The rules and includes that the user has added to the first release's files, and the further
    targets of `rule all`."""
    ours = {*DOING, *TARGETS, *(f"rules/{path.name}" for path in RULE_FILES)}
    for path in (*RULE_FILES, SNAKEFILE):
        for statement in STATEMENT.finditer(_text(path)):
            if statement[1] == "all":
                lines = statement[0].splitlines(keepends=True)[3:]
                own = [
                    line for line in lines if not re.fullmatch(r"\s*(rules\.\w+\.input,)?\s*", line)
                ]
                targets = "".join(line.rstrip() + "\n" for line in own)
                snakefile = snakefile.replace("        RESULTS,\n", f"        RESULTS,\n{targets}")
            elif statement[1] not in ours:
                snakefile += f"\n\n{statement[0].rstrip()}\n"
    return snakefile


def _with_own_keys(shipped: str, own: dict[str, Any]) -> str:
    """Ours, with the user's further stages, and with their values for all else."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.preserve_quotes = True
    yaml.indent(sequence=4, offset=2)
    content = yaml.load(shipped)
    stages = {k: v for k, v in own.pop("stages", {}).items() if k not in content["stages"]}
    own["vars"] = own.get("vars") and [*content.get("vars", []), *own["vars"]]
    own = {key: value for key, value in own.items() if value not in (None, content.get(key))}
    if not (own or stages):
        return shipped
    content.update(own)
    content.get("stages", {}).update(stages)
    yaml.dump(content, text)
    return text.getvalue()


def _check_out_what_is_missing() -> None:
    """The first release's `dvc checkout` cleared away all but the selected dataset."""
    outputs = (out["path"] for stage in _locked_stages().values() for out in stage.get("outs", []))
    missing = [path for path in outputs if path.startswith("data/") and not Path(path).exists()]
    if missing and Path(".dvc/cache").is_dir():
        command = [sys.executable, "-P", "-m", "dvc", "checkout", "--allow-missing", *missing]
        subprocess.run(command, capture_output=True)


def _what_git_holds() -> Iterator[str]:
    tracked = tracked_files()
    if ours := [p for p in tracked if p.parts[0] == "reports" and p.name in ONCE_IN_GIT]:
        ask_git("rm", "--cached", "--quiet", "--", *map(str, ours))
        yield "Git no longer tracks the reports' pages and figures. Earlier commits hold them."
    if private := [p for p in tracked if p not in (PARAMS, *ours) and private_content(p)]:
        yield (
            f"Git already holds {len(private):,} files that may be private, such as {private[0]}. "
            "`git rm --cached` takes them out of later commits, but not out of earlier ones."
        )


def _locked_stages() -> dict[str, Any]:
    return read_yaml(LOCK).get("stages", {}) if LOCK.is_file() else {}


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig") if path.exists() else ""
    except UnicodeError as error:
        raise PrivlensError(f"{path}: is not UTF-8 text. Nothing was changed") from error
