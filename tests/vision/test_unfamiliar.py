"""Which words of a block may stay. What is to be covered stands in brackets. All is made up."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from drawn import LINE, scene, showing
from everyday import written
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from witnesses import filled

import privlens
from privlens.vision.text.blocks import blocks
from privlens.vision.text.line_reading import LineReader
from privlens.vision.text.lines import Line
from privlens.vision.text.networks import CharacterNetwork
from privlens.vision.text.recognisers import name, spans_in
from privlens.vision.text.unfamiliar import unfamiliar_in


def line(text, row, confidence=0.99, places=None):
    right, top = 10 * len(text), 30 * row
    corners = np.array([(0, top), (right, top), (right, top + 20), (0, top + 20)], float)
    places = places or tuple((np.arange(len(text)) + 0.5) / len(text))
    return Line(corners, text, confidence, places)


def marked(lines, named=(), is_on_a_paper=False):
    (block,) = blocks(lines)
    text = block.text
    for start, end in sorted(set(unfamiliar_in(block, named, is_on_a_paper)), reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    "expected",
    [
        "See you at the station at 18:45, it was 24.99 in the end.",
        "Das Paket kommt am Montag um acht.",
        "APARTAMENTOS\nwww.playasol.example",
        "The spare key is with [Wojtek] until Monday.",
        "[Dario Fenoglio]\n[Via dei Nessuno 18]\n[10099 Roccalunga]",
        "[Ilse Brandhorst]\n[Am alten Markt 7]\n[49377 Vechta]",
        "[Familie Sommer]\n[Hinter den Gärten 2a]\n[37139 Adelebsen]",
        "[Familie Sommer]\n[Unter der alten Kirche 9/3]\n[37139 Adelebsen]",
        "Je suis au [8bis impasse Kervella] depuis hier.",
        "[Lutz Wendeborn]\n[An der hohen Linde 11c]\n[04668 Grimma]",
        "[Mevr. T. Groen]\n[Oude Haven 5-II]\n[4301 JJ Zierikzee]",
        "[Oswin Quillfeather]\n[the old post office]\n[Nether Wallop SO20 8EZ]",
        "[Oswin Quillfeather]\nsee you at 8 tonight.\n[Nether Wallop SO20 8EZ]",
        "Je suis au [25 quai des Brumes] depuis hier.",
        "It took 2 hours to reach [Aberystwyth] by train.",
        "Para: [Joana Leite]\n[Largo da Igreja 3, r/c]\n[4960-320 Melgaço]",
        "PIANO LESSONS\n[0171 55 02 91]\nAll ages are welcome",
        "The safe opens with [31 07 52] and a push.",
        "I moved to [22 Rosehip Close, Thornbury] last week.",
        "Please ask [Joost van den Akker] about it.",
        "the password is [plum-river-tiger] for now",
        "[QUILLFEATHER, OSWIN]\n[SERTRALINE 50MG]\nTAKE ONE EACH MORNING",
        "Host: [Tom Underhill]\nPlease wait at the door.",
        "can you pick up [ellie] from school on monday",
        "Je suis au [8 impasse Kervella] depuis hier.",
        "we met on [Marina Fort Street] last year",
        "Bitte gib [Peter] morgen den Schlüssel für die Wohnung.",
        "open [/home/eleanor.whitby/site] has failed",
    ],
)
def test_only_common_words_and_small_numbers_stay(expected):
    texts = re.sub(r"[\[\]]", "", expected).split("\n")
    assert marked([line(text, row) for row, text in enumerate(texts)]) == expected


def test_a_margin_that_is_read_as_a_space_is_no_part_of_the_line(monkeypatch):
    reading = " ab c ", 0.99, np.array([0.0, 0.2, 0.4, 0.5, 0.8, 1.0])
    monkeypatch.setattr(CharacterNetwork, "read", lambda *_: reading)
    read = LineReader().read(Image.new("RGB", (60, 20)), line(reading[0], 0).corners)
    assert read.text == "ab c" and read.places == pytest.approx((0.2, 0.4, 0.6, 0.8))


PIECES = "Dear|Mr|Wojtek|van|the|Street|password|is|call|DOB|take|12|49377|52.5200|a@b.de|İß|中"
MARKS = st.sampled_from([*"    :.,-/<=@'(+…", ": ", ", ", ". "])
READINGS = st.lists(st.sampled_from(PIECES.split("|")) | MARKS, min_size=1, max_size=12)


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(st.lists(READINGS.map("".join), min_size=1, max_size=4), st.booleans())
@example([" ask the Wojtek"], False)
def test_whatever_is_read_each_span_lies_in_the_text_and_has_corners(texts, is_on_a_paper):
    for block in blocks([line(text, row) for row, text in enumerate(texts)]):
        named = [span[1:] for span in spans_in(block.text, is_on_a_paper=is_on_a_paper)]
        for start, end in [*named, *unfamiliar_in(block, named, is_on_a_paper)]:
            assert 0 <= start < end <= len(block.text)
            corners = list(block.corners_of(start, end))
            assert corners and np.isfinite(corners).all()


def test_on_a_paper_one_word_is_enough():
    assert marked([line("Zimn1yVecher", 0)], is_on_a_paper=True) == "[Zimn1yVecher]"


def test_what_was_read_badly_or_only_in_part_is_covered_whatever_it_seems_to_say():
    assert marked([line("we all go to the sea", 0, confidence=0.7)]) == "[we all go to the sea]"
    in_part = line("we all go to the sea", 0, places=tuple(np.linspace(0.6, 0.99, 20)))
    assert marked([in_part]) == "[we all go to the sea]"


def test_what_a_recogniser_has_named_is_left_to_its_kind():
    text = "Please write to Marla Quennick about it"
    assert marked([line(text, 0)], named=[(16, 30)]) == text


@pytest.mark.parametrize(
    ("options", "is_covered"),
    [
        ({}, True),
        ({"keep": "unfamiliar-text"}, False),
        ({"keep": "text"}, False),
        ({"hide": "dog"}, False),
    ],
)
def test_it_is_a_low_finding_that_clean_covers_by_default(drawn, options, is_covered):
    drawn.read = {"unfamiliar text": drawn.read["text"]}
    scene(text=LINE).save("in/a.png")
    (scanned,) = privlens.Scanner().scan("in")
    assert (scanned.verdict, scanned.level) == ("public", "low")
    (result,) = privlens.clean("in", "out", **options)
    assert (result.status, "text" in showing(result.copy)) == ("clean", not is_covered)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *(
            "russian-note.jpg",
            "pharmacy-label.jpg",
            "account-name-in-path.png",
            "wrapped-token.png",
        ),
        *("password-as-argument.png", "password-in-url.png", "position-stamped-in-pixels.jpg"),
        *("plate-two-rows-long.jpg", "plate-two-rows-on-motorbike.jpg", "grey-12-bit.tif"),
    ],
)
def test_with_the_real_networks_nothing_of_these_details_is_left(real_data, tmp_path, name):
    truth = json.loads((real_data("faults") / "truth.json").read_text())[name]
    (result,) = privlens.clean(real_data("faults") / name, tmp_path)
    fill = filled(Path(result.copy))
    assert min(fill[y : y + h, x : x + w].mean() for x, y, w, h in truth["must_cover"]) >= 0.9


@pytest.mark.slow
def test_a_sign_and_versions_are_no_finding_above_low(real_data, tmp_path):
    paths = [real_data("faults") / n for n in ("holiday-flats-sign.jpg", "hashes-and-versions.png")]
    sign, versions = privlens.scan(paths)
    assert not {"secret", "ip address"} & {f.kind for f in sign.findings + versions.findings}
    assert privlens.clean(paths[0], tmp_path)[0].covered_share == 0


@pytest.mark.slow
def test_a_note_in_another_script_is_covered(tmp_path):
    written("Иванова Мария Петровна, улица Садовая", (900, 300), (20, 120)).save(tmp_path / "a.png")
    (result,) = privlens.clean(tmp_path / "a.png", tmp_path / "out")
    assert "unfamiliar text" in {finding.kind for finding in result.covered}


def test_a_frequent_german_word_is_no_name():
    text = "Gestern hat Jürgen Weißmüller angerufen.\nBitte gib Peter morgen den Schlüssel."
    assert [text[start:end] for start, end in name.find_on_papers(text)] == ["Jürgen Weißmüller"]
