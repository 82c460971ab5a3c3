"""A real review's server on loopback, and a client for it."""

import time
from contextlib import contextmanager
from pathlib import Path

import requests

from privlens.sharing.options import Options
from privlens.review.command import serving


class Client:
    def __init__(self, address):
        self.address = address

    def get(self, path, **options):
        return requests.get(self.address + path, timeout=30, **options)

    def post(self, path, body, **options):
        return requests.post(self.address + path, json=body, timeout=30, **options)

    def settled(self):
        """The photos by their files' names, once nothing is being scanned or written."""
        for _ in range(1500):
            state = self.get("changes/0").json()
            assert not state["failure"]
            if not state["waiting"] and not state["writing"]["is_running"]:
                return {Path(photo["name"]).name: photo for photo in state["photos"]}
            time.sleep(0.02)
        raise TimeoutError

    def decide(self, decision, *photos):
        versions = {photo["id"]: photo["version"] for photo in photos}
        return self.post("decisions", {"versions": versions, "decision": decision})

    def draw(self, photo, box):
        regions = [
            *self.get(f"photos/{photo['id']}").json()["regions"],
            {"kind": "drawn", "box": box},
        ]
        return self.post(
            f"photos/{photo['id']}/regions", {"version": photo["version"], "regions": regions}
        )

    def write(self):
        assert self.post("write", {}).ok
        return self.settled()


@contextmanager
def review(**options):
    with serving(Options([Path("in")], Path("out"), **options)) as address:
        yield Client(address)
