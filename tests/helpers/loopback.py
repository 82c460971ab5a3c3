"""A real HTTP server on loopback, whose answers each test scripts."""

import io
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # bytes sent before the connection drops; -1 drops it at once


def jpeg(seed, size=24):
    pixels = np.random.default_rng(seed).integers(0, 255, (size, size, 3), dtype=np.uint8)
    return encoded(Image.fromarray(pixels))


def encoded(image, kind="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((time.monotonic(), self.path))
        self.server.user_agents.add(self.headers["User-Agent"])
        reply = self.server.answer(self.path)
        if reply.status == 200 and reply.headers.get("ETag", "none") == self.headers["If-Range"]:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            self.server.resumed_from.append(start)
            reply = Reply(206, reply.body[start:], reply.headers)
        self.close_connection = reply.cut_after is not None
        if reply.cut_after != -1:
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut_after])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.user_agents, self.routes = [], set(), {}
        self.resumed_from = []

    def answer(self, path):
        return self.routes.get(path, Reply(404))

    @property
    def paths(self):
        return [path for _, path in self.requests]

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
