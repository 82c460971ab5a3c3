"""The page of `scan --html`: the highest level first, with filters and marks for teaching."""

import base64
import hashlib
import os
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from jinja2 import Environment, FileSystemLoader

from privlens.core.geometry import widened
from privlens.core.regions import NO_BOX, Box
from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.images.thumbnails import data_url, thumbnail
from privlens.scanning.kinds import Cover, kind_named
from privlens.scanning.results import Finding, ScanResult

SIDE = 300
ORDER = ("high", "medium", "unreadable", "low", "none")
DEFAULT_PROFILE = Path("privlens-profile.json")


@contextmanager
def gallery(stream: TextIO) -> Iterator[Callable[[ScanResult], None]]:
    """Cards wait in a nameless file per level, so that sorting takes no memory."""
    folder = Path(__file__).parent
    environment = Environment(loader=FileSystemLoader(folder), autoescape=True)
    parts: Any = environment.get_template("gallery.html").module
    levels: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    with ExitStack() as stack:
        waiting = {
            level: stack.enter_context(
                tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace")
            )
            for level in ORDER
        }

        def add(result: ScanResult) -> None:
            level, found = result.level or "unreadable", {f.kind for f in result.findings}
            levels[level] += 1
            kinds.update(found)
            argument = for_a_shell(Path(result.path).absolute())
            card = parts.card(result, level, sorted(found), argument, **_picture(result))
            waiting[level].write(card)

        yield add
        script = (folder / "gallery.js").read_text("utf-8")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        counts = [(level, levels[level]) for level in ORDER if levels[level]]
        profile_argument = for_a_shell(DEFAULT_PROFILE.absolute())
        stream.write(parts.start(digest, counts, sorted(kinds.items()), profile_argument))
        for cards in waiting.values():
            cards.seek(0)
            shutil.copyfileobj(cards, stream)
        stream.write(parts.end(script))


def for_a_shell(path: Path) -> str:
    """A control character would act when it is pasted, even between quotes."""
    if str(path).isprintable():
        return shlex.quote(str(path))
    plain = (chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in os.fsencode(path))
    return f"$'{''.join(plain)}'"


def _picture(result: ScanResult) -> dict[str, object]:
    if result.verdict != "unreadable":
        with suppress(UnreadablePhoto):
            photo = read_photo(Path(result.path), SIDE)
            obscured = [_to_obscure(f) for f in result.findings if f.level == "high"]
            return {"image": data_url(thumbnail(photo, SIDE, obscured)), "size": photo.size}
    return {}


def _to_obscure(finding: Finding) -> Box:
    """The whole picture, unless the finding is no more than a line of text."""
    if finding.box and kind_named(finding.kind).cover is Cover.SPAN:
        return widened(finding.box, 0.3 * min(finding.box[2:]), 0.3 * min(finding.box[2:]))
    return NO_BOX
