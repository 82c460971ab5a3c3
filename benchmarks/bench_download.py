"""The downloader against one request at a time, from a loopback server with 100 ms of latency."""

import multiprocessing
import tempfile
import time
from contextlib import closing
from pathlib import Path

import requests
from loopback import Reply, Server, jpeg
from measuring import race, show

from privlens.download.downloader import Downloader
from privlens.download.store import Store
from privlens.settings.sections import DownloadSettings

LATENCY_SECONDS, PHOTOS = 0.1, 160


def main() -> None:
    settings, server = DownloadSettings(), Server()
    server.routes = {f"/{number}.jpg": Reply(body=jpeg(number, 500)) for number in range(PHOTOS)}
    server.answer = lambda path: time.sleep(LATENCY_SECONDS) or server.routes[path]
    # In its own process, as a real server does not share the client's interpreter.
    process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    process.start()
    urls = [server.url + path for path in server.routes]

    def one_at_a_time() -> list[bytes]:
        with requests.Session() as session:
            return [session.get(url, timeout=10).content for url in urls]

    def ours() -> list[bytes]:
        with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
            Downloader(store, settings).run(urls)
            return [store.path(url).read_bytes() for url in urls]

    slow, fast, expected, found = race(one_at_a_time, ours, 3)
    process.terminate()
    share = slow / fast / settings.workers
    agreement = f"{share:.0%} of {settings.workers} workers; same bytes: {expected == found}"
    show("download", slow, fast, "s", agreement)
