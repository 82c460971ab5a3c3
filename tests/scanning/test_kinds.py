"""The table of kinds."""

import sys
from pathlib import Path

import pytest
from drawn import LINE, scene
from manual import opening
from PIL import Image, ImageDraw

import privlens
from privlens.scanning import kinds
from privlens.vision.concepts.prompts import read_prompts
from privlens.vision.text import recognisers

NAMES = [kind.name for kind in kinds.TABLE]
((_, RECOGNISER),) = opening("development")


def test_every_recogniser_and_sensitive_concept_has_a_row():
    sensitive = [name for name, c in read_prompts().concepts.items() if c.role == "sensitive"]
    for name in (*sensitive, *(recogniser.KIND for recogniser in recognisers.recognisers())):
        assert kinds.kind_named(name).level != "none", name


def test_no_spelling_has_two_meanings():
    spellings = [kinds.plain(s) for kind in kinds.TABLE for s in (kind.name, *kind.spellings)]
    assert len(spellings) == len(set(spellings))


@pytest.mark.parametrize("given", ["plate", "Plates", "License-Plate", "number_plate"])
def test_a_kind_has_other_spellings(given):
    assert kinds.chosen_kinds(given, [*NAMES, "private"]) == {"number plate"}


def test_a_detectors_own_name_beats_another_kinds_spelling():
    assert kinds.chosen_kinds("plate,dog", [*NAMES, "plate", "dog"]) == {"plate", "dog"}


def test_the_command_prints_the_table(run):
    lines = [" ".join(line.split()) for line in run("kinds").stdout.splitlines()]
    assert "iban high the number of a bank account those words alone" in lines
    assert all(any(line.startswith(name) for line in lines) for name in NAMES)


def test_a_new_kind_takes_a_recogniser_and_a_row(drawn, monkeypatch, request):
    Path("ticket.py").write_text(RECOGNISER)
    monkeypatch.setattr(recognisers, "__path__", [*recognisers.__path__, str(Path.cwd())])
    row = kinds.Kind("ticket", "high", kinds.Cover.LINE, "a ticket's number", ("tkt",))
    monkeypatch.setitem(kinds._BY_NAME, "ticket", row)
    recognisers.recognisers.cache_clear()
    request.addfinalizer(recognisers.recognisers.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{recognisers.__name__}.ticket"))
    assert recognisers.spans_in("No. TKT-123456") == [("ticket", 4, 14)]

    drawn.read["ticket"] = (120, 240, 120)
    ImageDraw.Draw(image := scene()).rectangle((10, 70, 49, 77), drawn.read["ticket"])
    image.save("in/a.png")
    assert next(privlens.Scanner().scan("in")).findings == [
        privlens.Finding("ticket", "high", LINE)
    ]
    (result,) = privlens.clean("in", "out", hide="tkt")
    assert (result.status, Image.open(result.copy).getpixel((30, 74))) == ("clean", (48, 48, 48))
