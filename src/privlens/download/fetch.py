"""One request for one photo, and what its answer means."""

import io
import time
from dataclasses import dataclass
from enum import StrEnum

import requests
import urllib3
from urllib3.util import Retry

from privlens.images.photos import OversizedPhoto, UnreadablePhoto, read_photo
from privlens.settings.sections import DownloadSettings

# A whole transfer may take this many time-outs, so that a trickle cannot hold a worker for ever.
TIMEOUTS_PER_TRANSFER = 10


class Status(StrEnum):
    OK = "ok"
    GONE = "gone"
    FORBIDDEN = "forbidden"
    NOT_A_PHOTO = "not a photo"
    TOO_LARGE = "too large"
    BAD_URL = "bad url"
    FAILED = "failed"
    THROTTLED = "throttled"


@dataclass(frozen=True)
class Answer:
    status: Status
    detail: str = ""
    body: bytes = b""
    overloaded: bool = False  # the whole host needs a pause
    retry_after: float | None = None


class _Placeholder(Exception):
    """Flickr redirects to a picture that says that the photo is unavailable."""


def fetch(session: requests.Session, url: str, settings: DownloadSettings) -> Answer:
    """No `detail` quotes the URL, which may hold a secret."""
    hooks, timeout = {"response": _check_redirect}, settings.timeout_seconds
    try:
        with session.get(url, stream=True, timeout=timeout, hooks=hooks) as response:
            return _read(response, settings)
    except _Placeholder:
        return Answer(Status.GONE, "Flickr's placeholder")
    except requests.TooManyRedirects:
        return Answer(Status.BAD_URL, "too many redirects")
    except ValueError:
        return Answer(Status.BAD_URL, "not a valid http or https address")
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        return Answer(Status.FAILED, f"connection failed ({type(error).__name__})")


def _check_redirect(response: requests.Response, **_: object) -> None:
    if response.is_redirect:
        response.close()  # or its body would be read, however long
        if "photo_unavailable" in response.headers["Location"]:
            raise _Placeholder


def _read(response: requests.Response, settings: DownloadSettings) -> Answer:
    code = response.status_code
    if code != 200:
        return _refusal(code, response.headers.get("Retry-After"))
    limit = settings.max_megabytes * 1e6
    too_large = Answer(Status.TOO_LARGE, f"over {settings.max_megabytes:g} MB")
    if (response.raw.length_remaining or 0) > limit:
        return too_large
    body = io.BytesIO()
    deadline = time.monotonic() + TIMEOUTS_PER_TRANSFER * settings.timeout_seconds
    while chunk := response.raw.read1(2**16, decode_content=True):
        body.write(chunk)
        if body.tell() > limit:
            return too_large
        if time.monotonic() > deadline:
            return Answer(Status.FAILED, "the transfer was too slow")
    try:
        # Only decoding shows a body that was cut short under a matching Content-Length.
        read_photo(body, side=64)
    except OversizedPhoto as error:
        return Answer(Status.TOO_LARGE, str(error))
    except UnreadablePhoto as error:
        if body.getvalue()[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{")):
            return Answer(Status.NOT_A_PHOTO, "the server sent a web page")
        return Answer(Status.FAILED, str(error))
    return Answer(Status.OK, body=body.getvalue())


def _refusal(code: int, retry_after: str | None) -> Answer:
    detail = f"HTTP {code}"
    if code in (404, 410):
        return Answer(Status.GONE, detail)
    if code in (401, 403, 451):
        return Answer(Status.FORBIDDEN, detail)
    if code != 429 and code < 500:
        return Answer(Status.FAILED, detail)
    try:
        wait = Retry().parse_retry_after(retry_after) if retry_after else None
    except urllib3.exceptions.InvalidHeader:
        wait = None
    status = Status.THROTTLED if code in (429, 503) else Status.FAILED
    return Answer(status, detail, overloaded=True, retry_after=wait)
