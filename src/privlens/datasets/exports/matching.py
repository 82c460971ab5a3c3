"""Finds the photo that an export means by a file's name or by a bare number."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from privlens.core.errors import PrivlensError
from privlens.core.spreadsheets import loose_id

# Roboflow renames `beach.jpg` to `beach_jpg.rf.<hash>.jpg`.
ROBOFLOW_ENDING = re.compile(r"_[a-z]{3,4}\.rf\.[\w.]+$", re.IGNORECASE)


class Matcher:
    def __init__(self, photos: pd.DataFrame) -> None:
        self.paths: dict[str, str] = dict(zip(photos.id, photos.path, strict=True))
        self._loose: dict[str, set[str]] = defaultdict(set)
        self._file_of: dict[str, Path] = {}
        for photo, path in self.paths.items():
            # The tool has dropped the file's suffix, whatever it was.
            for name in filter(None, (photo, path, Path(path).stem)):
                self._loose[loose_id(name)].add(photo)

    def find(self, name: str, where: str) -> str:
        """A listed photo's id, or else the name as it is."""
        if name in self.paths:
            return name
        forms = (loose_id(form) for form in (name, ROBOFLOW_ENDING.sub("", name)))
        candidates = next((self._loose[form] for form in forms if form in self._loose), {name})
        if len(candidates) > 1:
            raise PrivlensError(f"{where}: '{name}' could be any of {sorted(candidates)}")
        return min(candidates)

    def claim(self, photo: str, file: Path) -> None:
        """For formats with a file per photo."""
        if self._file_of.setdefault(photo, file) != file:
            raise PrivlensError(
                f"{file} and {self._file_of[photo]} are both for the photo '{photo}'. "
                "Point 'detections' at one run, or one export without augmented copies"
            )
