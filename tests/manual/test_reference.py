"""The manual's tables against the code, and its links against its headings."""

import re

import pytest
import typer
from manual import DOCS, page, section
from ruamel.yaml import YAML
from workspace import ROOT

import privlens
from privlens.cli import app
from privlens.scanning import kinds
from privlens.settings import datasets, models
from privlens.settings.kinds import DATASETS, DETECTORS, EXPLAINERS, MODELS
from privlens.settings.study import Settings

SECTIONS = ("download", "inference", "concepts", "explain", "report")


def rows(text):
    """The cells of the first table, without its head."""
    table = re.search(r"(?m)(^\|.*\n)+", text)[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table]


def names(cell):
    return re.findall(r"`([^`\n]+)`", cell)


def value(text):
    return YAML(typ="safe").load(text)


def assert_describes(table, fields, column=1):
    """It has each key. A default that it states is the code's."""
    stated = {name: row[column] for row in table for name in names(row[0])}
    assert stated.keys() >= fields.keys()
    for name, field in fields.items():
        assert not stated[name] or value(stated[name]) == field.default, name
    return stated.keys()


@pytest.mark.parametrize("name", SECTIONS)
def test_each_section_of_the_settings(name):
    fields = Settings.model_fields[name].annotation.model_fields
    assert assert_describes(rows(section("settings", f"`{name}`")), fields) == fields.keys()


def test_the_top_level_of_the_settings():
    own = Settings.model_fields.keys() - {*SECTIONS, "datasets", "detectors", "models"}
    assert (
        assert_describes(rows(page("settings")), {n: Settings.model_fields[n] for n in own}) == own
    )


def test_the_settings_of_datasets():
    text, fields = section("settings", "`datasets.<name>`"), {}
    for kind, entry in DATASETS.built_in.items():
        assert f"`{kind}`" in text
        fields = entry.settings.model_fields | fields  # one's own dataset comes first
    assert assert_describes(rows(text), fields) == fields.keys()
    assert set(names(section("studies", "Comparing datasets"))) >= {
        *datasets.Alteration.model_fields
    }


def test_the_settings_of_detectors():
    text = section("settings", "`detectors.<name>`")
    for column, (kind, entry) in enumerate(DETECTORS.built_in.items(), start=1):
        assert f"`{kind}`" in text
        fields = {n: field for n, field in entry.settings.model_fields.items() if n != "kind"}
        assert_describes(rows(text), fields, column)


def test_the_settings_of_models():
    text, shared = section("settings", "`models.<name>`"), models.ModelSettings.model_fields
    assert set(names(text)) >= shared.keys()
    stated = {}
    for of_kinds, keys in rows(text):
        for kind in names(of_kinds):
            stated.setdefault(kind, {}).update(re.findall(r"`(\w+)` ?([\w.]*)", keys))
    assert stated.keys() == MODELS.built_in.keys()
    for kind, keys in stated.items():
        fields = MODELS[kind].settings.model_fields
        assert keys.keys() == fields.keys() - shared.keys(), kind
        assert all(value(text) == fields[key].default for key, text in keys.items() if text), kind


def test_the_explainers_and_the_public_names():
    assert set(names(section("settings", "`explain`"))) >= EXPLAINERS.built_in.keys()
    assert [name for name in privlens.__all__ if name not in page("python")] == []


def test_the_levels_of_kinds():
    stated = {row[0]: set(names(row[1])) for row in rows(section("scan", "Findings and levels"))}
    for level in ("high", "medium"):
        assert stated[level] == {kind.name for kind in kinds.TABLE if kind.level == level}


@pytest.mark.parametrize(
    ("command", "name"),
    [("scan", "scan"), ("teach", "scan"), ("clean", "clean"), ("review", "clean")],
)
def test_every_option_is_described(command, name):
    options = typer.main.get_command(app).commands[command].params
    spellings = [(option.secondary_opts or option.opts)[0] for option in options]
    assert [option for option in spellings if option[0] == "-" and option not in page(name)] == []


def test_every_link_leads_somewhere():
    pages = [*DOCS.glob("*.md"), *ROOT.glob("*.md"), ROOT / "examples/README.md"]
    for path in pages:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, (path.name, target, anchor)


def test_the_code_names_only_pages_that_exist():
    files = [
        *(ROOT / "src").rglob("*.py"),
        *(ROOT / "workflow").rglob("*.smk"),
        *ROOT.glob("*.yaml"),
    ]
    named = {name for path in files for name in re.findall(r"docs/([\w-]+\.md)", path.read_text())}
    assert named and named <= {path.name for path in DOCS.glob("*.md")}
