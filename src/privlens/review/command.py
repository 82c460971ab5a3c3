"""`privlens review`: starts the server and the scan, and opens the browser."""

import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import urljoin

from filelock import FileLock, Timeout
from werkzeug.serving import make_server

from privlens.core.errors import PrivlensError
from privlens.review.lessons import Lessons
from privlens.review.server import LOOPBACK, application
from privlens.review.session import Session
from privlens.review.writing import Writing
from privlens.scanning.output.terminal import printable
from privlens.sharing.opening import open_records
from privlens.sharing.options import Options
from privlens.sharing.recording import require_writable
from privlens.sharing.records import Records
from privlens.sharing.setup import NO_PROFILE, Setup, profile_for, refuse_in_the_folder

DEFAULT_PROFILE = Path("privlens-profile.json")


class Served(NamedTuple):
    address: str
    session: Session
    writing: Writing


def run_review(options: Options, port: int, opens_browser: bool) -> NoReturn:
    # Other accounts can read the browser's command line, so that gets no token.
    ticket = secrets.token_urlsafe(24) if opens_browser else None
    with serving(options, port, ticket) as (address, session, writing):
        with suppress(KeyboardInterrupt):
            print(f"Open {address}", flush=True)
            print("Edits are saved as you make them. Stop with Ctrl-C.", flush=True)
            if ticket:  # a browser that runs in the terminal would not return
                once = urljoin(address, f"/{ticket}")
                threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
            threading.Event().wait()
        print("Stopping.", flush=True)
        session.stop()
        writing.finish()
        if due := writing.due():
            name = due[0].source or session.due(due[0])[0].name
            print(
                f"The folder does not match your decisions yet: {len(due)} to write or remove, "
                f"such as {printable(str(name))}. Start the review again, and press Write.",
                file=sys.stderr,
                flush=True,
            )
        with session.records.locked():  # so that no record is half written
            os._exit(1 if due else 0)  # a network may need a minute to finish its photo


@contextmanager
def serving(options: Options, port: int = 0, ticket: str | None = None) -> Iterator[Served]:
    """Port 0 is any that is free."""
    assert options.out
    refuse_in_the_folder(options.record, options.out, "--record")
    records = open_records(options.out)
    profile = profile_for(options, records) or DEFAULT_PROFILE
    refuse_in_the_folder(profile, options.out, "--profile")
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)  # its log would hold the token
    with _only_review_of(options.out, records), _listening(port) as listener:
        is_used = profile.exists() and options.profile != NO_PROFILE
        setup = Setup(options, records, profile if is_used else None)
        if options.record:
            require_writable(options.record, len(setup.listing.names))
        records.remember_profile(setup.profile)
        session = Session(setup, records)
        writing = Writing(session)
        token = secrets.token_urlsafe(24)
        app = application(session, Lessons(session, profile), writing, token, ticket)
        port = listener.getsockname()[1]
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        threads = [
            threading.Thread(target=server.serve_forever, args=[0.05]),
            threading.Thread(target=session.scan_until_stopped),
        ]
        for thread in threads:
            thread.start()
        try:
            yield Served(f"http://{LOOPBACK}:{port}/{token}/", session, writing)
        finally:
            session.stop()
            server.shutdown()
            writing.finish()
            for thread in threads:
                thread.join()


@contextmanager
def _only_review_of(out: Path, records: Records) -> Iterator[None]:
    """With different options, two would replace each other's proposals without end."""
    try:
        lock = FileLock(records.home / "review").acquire(timeout=0)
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
