"""Whatever the user does, in whatever order: no copy shows what they covered or left out, no copy
is lost without a decision, and the page's account of the folder is true.

The test keeps its own account of the edits and decisions, and knows a copy by its pixels.
"""

import io
import json
import os
import tempfile
from contextlib import ExitStack, chdir, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from drawn import NEAR, scene, showing
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from reviewing import review

import privlens
from privlens.sharing import folder

ANY = st.integers(0, 5)
OPTIONS = st.sampled_from(
    [{}, {"hide": "none"}, {"hide": "private,tv"}, {"hide": "tv"}, {"keep_credit": True}]
)
BOXES = {"dog": (70, 70, 20, 20), "tv": (70, 5, 20, 20)}
EXAMPLES = int(os.environ.get("PRIVLENS_SEQUENCES", 30))


class PowerCut(BaseException):
    pass


def number_of(path):
    return Image.open(path).getpixel((0, 99))[0]


class Sharing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack, self.reviewing = ExitStack(), ExitStack()
        self.stack.enter_context(chdir(self.stack.enter_context(tempfile.TemporaryDirectory())))
        self.stack.enter_context(patch.dict(os.environ, XDG_STATE_HOME=f"{Path.cwd()}/state"))
        self.numbers, self.originals, self.out = count(), Path("in"), Path("out")
        self.originals.mkdir()
        self.covered, self.left_out = set(), set()  # pairs of a picture and a kind; pictures
        self.may_go, self.there, self.is_settled = set(), set(), True
        self.client, self.options = None, {}
        for name in "abc":
            self.take_a_photo(self.originals / f"{name}.png")
        privlens.clean(self.originals, dry_run=True, record="old.json")

    def teardown(self):
        self.reviewing.close()
        self.stack.close()

    def take_a_photo(self, path):
        number = next(self.numbers)
        image = scene(**BOXES, **({"person": NEAR} if number % 2 else {}))
        image.putpixel((0, 99), (number, 0, 0))
        image.save(path)

    def photo(self, which):
        paths = sorted(self.originals.iterdir())
        return paths[which % len(paths)]

    def page(self):
        if self.client is None:
            self.client = self.reviewing.enter_context(
                review(self.originals, self.out, **self.options)
            )
        return self.client

    def close_the_page(self):
        self.reviewing.close()
        self.client = None

    def copies(self):
        return {path.name: number_of(path) for path in self.out.glob("*.png")}

    @rule(options=OPTIONS)
    def clean(self, options):
        if options != self.options:  # or the two would take turns at the proposals
            self.close_the_page()
        privlens.clean(self.originals, self.out, **options)
        self.is_settled = True

    @rule(is_after=st.booleans(), options=OPTIONS)
    def clean_until_the_power_fails(self, is_after, options):
        def failing(path, data, write=folder.write_bytes):
            if is_after:
                write(path, data)
            raise PowerCut

        self.close_the_page()
        with patch.object(folder, "write_bytes", failing), suppress(PowerCut):
            privlens.clean(self.originals, self.out, **options)

    @rule()
    def paint_an_old_record(self):
        self.close_the_page()
        with suppress(privlens.PrivlensError):  # if its photos have changed
            privlens.clean(plan="old.json", out=self.out)

    @rule(which=ANY, kind=st.sampled_from([*BOXES]))
    def paint_a_plan_by_hand(self, which, kind):
        self.close_the_page()
        photo = {"path": str(self.photo(which)), "regions": [{"kind": kind, "box": BOXES[kind]}]}
        plan = Path(f"plan-{len(list(Path().glob('plan-*')))}.json")
        plan.write_text(json.dumps({"format": "privlens plan", "version": 1, "photos": [photo]}))
        privlens.clean(plan=plan, out=self.out)
        self.covered.add((number_of(self.photo(which)), kind))
        self.is_settled = True

    @rule(options=OPTIONS)
    def review_with_other_options(self, options):
        self.close_the_page()
        self.options = options

    @rule(which=ANY, kind=st.sampled_from([*BOXES]))
    def draw(self, which, kind):
        self.page().draw(self.photo(which).name, BOXES[kind])
        self.covered.add((number_of(self.photo(which)), kind))
        self.is_settled = False

    @rule(which=ANY, decision=st.sampled_from(["accepted", "accepted", "left out", "undecided"]))
    def decide(self, which, decision):
        self.page().decide(decision, self.photo(which).name)
        number = number_of(self.photo(which))
        self.left_out = self.left_out - {number} | ({number} if decision == "left out" else set())
        self.may_go |= set() if decision == "accepted" else {number}
        self.is_settled = False

    @rule(which=ANY)
    def teach(self, which):
        name = self.photo(which).name
        self.page().teach(name, self.page().detail(name)["lessonOffered"])

    @rule()
    def write(self):
        # Pressing a button that says "remove" is a decision too.
        photos = self.page().get("changes/0").json()["photos"] if self.page().settled() else []
        for photo in photos:
            if photo["due"] == "remove" and photo["section"] == "photos":
                assert photo["decision"] != "accepted"
                self.may_go.add(number_of(photo["name"]))
        assert not any(photo["due"] for photo in self.page().write().values())
        self.is_settled = True

    @rule(which=ANY)
    def rename_a_photo(self, which):
        self.close_the_page()
        self.photo(which).rename(self.originals / f"{next(self.numbers)}.png")

    @rule(is_out=st.booleans())
    def rename_a_folder(self, is_out):
        self.close_the_page()
        if not is_out:
            self.originals = self.originals.rename(f"in-{next(self.numbers)}")
        elif self.copies():
            self.out = self.out.rename(f"out-{next(self.numbers)}")

    @rule(which=ANY)
    def tag(self, which):
        info = PngInfo()
        info.add_text("Author", f"made up {next(self.numbers)}")
        Image.open(self.photo(which)).save("tagged.png", pnginfo=info)
        Path("tagged.png").replace(self.photo(which))

    @rule(which=ANY, is_replaced=st.booleans())
    def delete_or_replace_an_original(self, which, is_replaced):
        path = self.photo(which)
        if is_replaced:
            self.take_a_photo(Path("new.png"))
            Path("new.png").replace(path)
        elif len(list(self.originals.iterdir())) > 1:
            path.unlink()

    @invariant()
    def no_copy_shows_what_its_user_covered_or_left_out(self):
        for name, number in self.copies().items() if self.is_settled else ():
            assert number not in self.left_out
            assert not {(number, kind) for kind in showing(self.out / name)} & self.covered

    @invariant()
    def no_copy_is_lost_without_a_decision(self):
        now = set(self.copies().values())
        # What the user has taught as private may no longer be shared as it is.
        taught = Path("privlens-profile.json").exists()
        has_original = {number_of(path) for path in self.originals.iterdir()}
        assert self.there - now <= self.may_go | (has_original if taught else set())
        self.may_go -= self.there - now
        self.there = now

    @invariant()
    def the_pages_account_is_true(self):
        if self.client is None:
            return
        self.client.settled()
        photos = [p for p in self.client.get("changes/0").json()["photos"] if p["section"]]
        named = [name for photo in photos for name in photo["inTheFolder"]["copies"]]
        assert sorted(named) == sorted(self.copies())
        for photo in (photo for photo in photos if photo["isReady"]):
            own = {name for name, n in self.copies().items() if n == number_of(photo["name"])}
            assert set(photo["inTheFolder"]["copies"]) == own
            assert (photo["decision"] == "left out") == (number_of(photo["name"]) in self.left_out)
            if photo["inTheFolder"]["isAsShown"]:
                shown = Image.open(io.BytesIO(self.client.get(photo["copy"]).content))
                there = Image.open(self.out / min(own))
                assert np.abs(np.asarray(shown, int) - there).mean() < 2


@pytest.mark.slow
def test_any_sequence(drawn):
    seeded = settings(
        max_examples=EXAMPLES,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking a failure would take many minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Sharing, settings=seeded)
