"""`privlens review`: starts the server and the scan, and opens the browser."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urljoin

from filelock import FileLock, Timeout
from werkzeug.serving import make_server

from privlens.sharing.options import Options
from privlens.sharing.plan import require_replaceable
from privlens.core.errors import PrivlensError
from privlens.core.files import real_path
from privlens.review.entries import Entries
from privlens.review.server import LOOPBACK, application
from privlens.review.session import Session

DEFAULT_PROFILE = Path("privlens-profile.json")


def run_review(options: Options, port: int, opens_browser: bool) -> None:
    # Other accounts can read the browser's command line, so that gets no token.
    ticket = secrets.token_urlsafe(24) if opens_browser else None
    with suppress(KeyboardInterrupt), serving(options, port, ticket) as address:
        print(f"Open {address}", flush=True)
        print("Edits are saved as you make them. Stop with Ctrl-C.", flush=True)
        if ticket:  # a browser that runs in the terminal would not return
            once = urljoin(address, f"/{ticket}")
            threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
        threading.Event().wait()


@contextmanager
def serving(options: Options, port: int = 0, ticket: str | None = None) -> Iterator[str]:
    """Gives the page's address. Port 0 is any that is free."""
    assert options.out
    profile = Path(options.profile or DEFAULT_PROFILE).expanduser()
    for own in filter(None, (profile, options.record)):
        if real_path(own).is_relative_to(real_path(options.out)):
            raise PrivlensError(
                f"{own}: would lie in the folder to share. Name another --profile or --record"
            )
    if options.record:
        require_replaceable(options.record)
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # its log would hold the token
    with _only_review_of(options.out), _listening(port) as listener:
        session, token = Session(options, profile), secrets.token_urlsafe(24)
        port, app = listener.getsockname()[1], application(session, token, ticket)
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        threads = [
            threading.Thread(target=t) for t in (server.serve_forever, session.scan_until_stopped)
        ]
        for thread in threads:
            thread.start()
        try:
            yield f"http://{LOOPBACK}:{port}/{token}/"
        finally:
            session.stop()
            server.shutdown()
            for thread in threads:
                thread.join()


@contextmanager
def _only_review_of(out: Path) -> Iterator[None]:
    """Two would overwrite each other's edits."""
    try:
        lock = FileLock(Entries(out).folder / "lock").acquire(timeout=0)
    except Timeout:
        raise PrivlensError(
            f"{out}: another `privlens review` is running for this folder"
        ) from None
    with lock:
        yield


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PrivlensError(f"port {port} cannot be used: {error.strerror}") from error
