"""A real review's server on loopback, and a client for it."""

import re
import time
from contextlib import contextmanager
from html import unescape
from pathlib import Path

import requests

from privlens.review.command import serving
from privlens.sharing.options import Options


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
                # Of two with one name, the copy without an original gives way.
                sections = "folder", "photos"
                shown = (p for each in sections for p in state["photos"] if p["section"] == each)
                return {Path(photo["name"]).name: photo for photo in shown}
            time.sleep(0.01)
        raise TimeoutError

    def detail(self, name):
        return self.get(f"photos/{self.settled()[name]['id']}").json()

    def decide(self, decision, *names):
        photos = self.settled()
        seen = {photos[name]["id"]: photos[name]["seen"] for name in names}
        answer = self.post("decisions", {"seen": seen, "decision": decision})
        assert answer.ok, answer.text

    def edit(self, name, action, **more):
        photo = self.settled()[name]
        body = {"picture": photo["picture"], "action": action, **more}
        answer = self.post(f"photos/{photo['id']}/edits", body)
        assert answer.ok, answer.text
        return answer.json()

    def draw(self, name, box):
        return self.edit(name, "add", box=box)

    def show(self, name, kind, place=0):
        """Of the things of that kind, from the left."""
        things = [each for each in self.detail(name)["switches"] if each["kind"] == kind]
        return self.edit(name, "show", thing=sorted(things, key=lambda t: t["box"])[place]["id"])

    def teach(self, name, verdict):
        """Returns the answer."""
        answer = self.post(f"photos/{self.settled()[name]['id']}/lesson", {"verdict": verdict})
        assert answer.ok, answer.text
        self.settled()
        return in_words(self.get("changes/0").json()["lesson"]["answer"])

    def says(self, name):
        return in_words(self.settled()[name]["card"])

    def write(self):
        assert self.post("write", {}).ok
        return self.settled()

    def share(self, *names):
        self.decide("accepted", *names)
        return self.write()


def in_words(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


@contextmanager
def review(paths="in", out="out", **options):
    with serving(Options(paths, out, **options)) as served:
        yield Client(served.address)
