"""HTTP sessions that say who they are, and the download of one large file."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from privlens.core.progress import progress
from privlens.core.version import __version__

# Nothing more: Zenodo refuses a client whose name holds "python-requests".
USER_AGENT = f"privlens/{__version__}"
PASSING_ERRORS = Retry(4, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
TRANSFERS = 5


class WrongFile(requests.RequestException):
    """Such as a proxy's web page, with the status 200."""


def new_session(retries: Retry = PASSING_ERRORS) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retries))
    return session


def download_file(
    url: str, path: Path, timeout: float = 30, is_whole: Callable[[Path], bool] = Path.is_file
) -> None:
    """Fetch `url` as `path`, unless that is there and whole. A broken transfer resumes, in a later
    run too. Any number of processes may ask at once.

    Raises `requests.RequestException` when the server cannot be brought to deliver.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")), new_session() as session:
        if path.is_file() and is_whole(path):
            return
        for transfer in range(1, TRANSFERS + 1):
            try:
                fetched = _transfer(session, url, path, timeout)
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
                # One with a request never began, and the session has repeated it already.
                if transfer == TRANSFERS or error.request is not None:
                    raise
                time.sleep(transfer / 2)
                continue
            if is_whole(fetched):
                fetched.replace(path)
                return
            fetched.unlink()
        raise WrongFile("the server sent something else, or a damaged copy")


def _transfer(session: requests.Session, url: str, path: Path, timeout: float) -> Path:
    """Returns a file beside `path`."""
    stem = f".{path.name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    part, edition = path.with_name(f"{stem}.part"), path.with_name(f"{stem}.etag")
    headers = {"Accept-Encoding": "identity"}
    if part.exists() and edition.exists() and (etag := edition.read_text()):
        # A server whose file has changed since, or that cannot resume, sends it whole.
        headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": etag}
    with session.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if response.status_code == 416 and "Range" in headers:  # what we hold does not fit
            part.unlink()
            return _transfer(session, url, path, timeout)
        response.raise_for_status()
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            edition.write_text(response.headers.get("ETag", ""))
            with progress(path.name, unit="B", unit_scale=True, initial=file.tell()) as bar:
                for chunk in response.iter_content(2**14):
                    bar.update(file.write(chunk))
    edition.unlink()
    return part
