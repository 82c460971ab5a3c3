"""The page of `scan --html`: the highest level first, with filters."""

import base64
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from privlens.core.geometry import widened
from privlens.core.regions import NO_BOX, Box
from privlens.images.photos import UnreadablePhoto, read_photo
from privlens.images.thumbnails import data_url, thumbnail
from privlens.scanning.kinds import Cover, kind_named
from privlens.scanning.output.cards import FOLDER, ORDER, environment
from privlens.scanning.results import Finding, ScanResult

SIDE = 560  # for the enlarged view


@contextmanager
def gallery(stream: TextIO) -> Iterator[Callable[[ScanResult], object]]:
    """Cards wait in a nameless file per level, so that sorting takes no memory."""
    parts: Any = environment().get_template("gallery.html").module
    with ExitStack() as stack:
        waiting = {
            level: stack.enter_context(
                tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace")
            )
            for level in ORDER
        }
        yield lambda result: waiting[result.level or "unreadable"].write(
            parts.card(result, **_picture(result))
        )
        script = "".join((FOLDER / name).read_text("utf-8") for name in ("cards.js", "gallery.js"))
        stream.write(
            parts.start(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
        )
        for cards in waiting.values():
            cards.seek(0)
            shutil.copyfileobj(cards, stream)
        stream.write(parts.end(script))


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
