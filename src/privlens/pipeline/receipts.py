"""A job's receipt: hashes of all that went into its outputs, and of the outputs themselves.

It lies beside them, and travels with them through git and DVC.
"""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from privlens.core.errors import PrivlensError
from privlens.core.files import value_digest, write_json, write_text

RECEIPT = "receipt.json"
VERSION = 4
# What privlens notes about this machine alone.
LOCAL = Path(".snakemake/privlens")
PARSED_CODE = LOCAL / "code.json"
# By path. None is for a file that was looked for, and was not there.
Digests = dict[str, str | None]


class Facts(BaseModel):
    """What a receipt says of its job, apart from other jobs."""

    rule: str = ""  # empty before version 4
    wildcards: dict[str, str] = {}
    settings: str = ""
    setting_names: str = ""
    code: dict[str, str] = {}
    sources: Digests = {}  # the user's files
    replaceable: Digests = {}  # downloaded photos and weights, which results outlive

    def sources_were_here(self) -> bool:
        """This tells a file that was deleted from one that a clone has never had."""
        return self._mark().exists()

    def note_if_sources_are_here(self) -> None:
        names = [Path(name) for name, digest in self.sources.items() if digest]
        if names and not self.sources_were_here() and all(map(_is_here, names)):
            write_text(self._mark(), "")

    def _mark(self) -> Path:
        return LOCAL / "had-sources" / value_digest(self.sources)[:32]


class Receipt(Facts):
    version: int = VERSION
    is_unfinished: bool = False  # the job has been started again since, and may have been killed
    versions: dict[str, str] = {}  # of the libraries; for the record only
    inputs: Digests = {}
    files: dict[str, str] = {}  # its outputs, within its folder
    # Features may be pulled alone, so theirs carries what is needed to judge the jobs before them.
    ancestors: dict[str, Facts] = {}

    @classmethod
    def read(cls, folder: Path) -> "Receipt | None":
        """None where there is none, or a damaged one."""
        try:
            receipt = cls.model_validate_json((folder / RECEIPT).read_bytes())
        except (OSError, ValidationError):
            return None
        if receipt.version > VERSION:
            raise PrivlensError(
                f"{folder / RECEIPT}: written by a later privlens; upgrade to use it"
            )
        return receipt

    def write(self, folder: Path) -> None:
        content = self.model_dump(exclude_defaults=True, exclude={"version"})
        write_json(folder / RECEIPT, {"version": self.version} | content)

    @property
    def parents(self) -> list[Path]:
        """The folders of the jobs whose files it has read."""
        return sorted({Path(name).parent for name in self.inputs})

    def absent_without_deletion(self) -> Digests:
        """The files that may be absent here though nobody has deleted them."""
        return self.replaceable if self.sources_were_here() else self.replaceable | self.sources


def _is_here(path: Path) -> bool:
    """A name such as `*.yaml` stands for a list of files."""
    return path.name.startswith("*") or path.exists()
