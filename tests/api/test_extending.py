"""The files in examples/, and other plug-ins, run from a workspace as a user runs them."""

import json
import re
import shutil
import sys
from pathlib import Path

import manual
import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from made_up import write_made_up
from nbclient import NotebookClient
from PIL import Image
from ruamel.yaml import YAML
from workspace import ROOT, Workspace, squares

import privlens
from privlens.core.plugins import blamed_on
from privlens.explain.explainers import load_explainers
from privlens.explain.groups import groups
from privlens.features.vocabulary import Vocabulary
from privlens.models.examples import Examples
from privlens.models.store import build
from privlens.pipeline.workspace import create_workspace
from privlens.settings.models import PluginModel
from privlens.settings.sections import PluginSection

pytestmark = pytest.mark.xdist_group("extending")
WEIGHTS = "data/train/made_up/set_transformer/seed-1"
MINE = """
import numpy, pathlib, privlens, torch
from privlens.models.ga_mlp import GaMlp

class SetNet(privlens.Network):
    def __init__(self, settings, vocabulary):
        super().__init__(settings, vocabulary)
        self.out = torch.nn.Linear(2 * self.categories, getattr(settings, "outputs", 2))

    def forward(self, x):
        return self.out(x.flatten(1))

class Declared(SetNet):
    class Settings:
        width: int

class Negated(GaMlp):
    def embed(self, x):
        return -super().embed(x)

class Nearest(privlens.Classifier):
    def __init__(self, settings, vocabulary):
        super().__init__(settings, vocabulary)
        self.register_buffer("known", torch.zeros(0))
        self.register_buffer("labels", torch.zeros(0))

    def fit(self, train, val):
        self.known, self.labels = train.x.flatten(1), train.labels.float()

    def probability(self, x):
        return self.labels[torch.cdist(x.flatten(1), self.known).argmin(1)]

class Broken(SetNet):
    def forward(self, x):
        return self.absent(x)

class NotANumber(SetNet):
    def forward(self, x):
        return super().forward(x) * torch.nan

class Halved(SetNet):
    def forward(self, x):
        return super().forward(x / 2)

class HalvedInPlace(SetNet):
    def forward(self, x):
        x /= 2
        return super().forward(x)

class InFloat64(Halved):
    def forward(self, x):
        return super().forward(x).double()

class Presence(SetNet):
    def forward(self, x):
        return super().forward((x > 0).float())

class FromFile(privlens.Classifier):
    class Settings:
        file: pathlib.Path

    def probability(self, x):
        return (x[:, 0, 0] >= int(self.settings.file.read_text())).float()

def scaled(model, x, files: list[pathlib.Path]):
    return x * int(files[0].read_text())

class Red:
    categories = ["person"]

    def __init__(self, least: int):
        self.least = least

    def detect(self, image):
        is_red = numpy.asarray(image)[..., 0] > self.least
        return [("person", 0.9, 0, 0, *image.size)] * round(is_red.sum() / 27**2)

def flat(model, x):
    return x.sum((1, 2))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    create_workspace(folder := tmp_path_factory.mktemp("study") / "study")
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    workspace = Workspace(folder)
    workspace.make("report")
    return workspace


@pytest.fixture
def in_folder(monkeypatch):
    """Changes the folder, and forgets the modules that were imported from it."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield monkeypatch.chdir
    for module in ("mine", "set_transformer"):
        sys.modules.pop(module, None)


@pytest.fixture
def mine(tmp_path, in_folder):
    in_folder(tmp_path)
    Path("mine.py").write_text(MINE)
    return lambda name, **given: build(
        PluginModel(kind=f"mine:{name}", **given), Vocabulary(["person", "dog"], "person")
    )


def test_the_examples_get_seeds_explanations_and_figures(study):
    table = privlens.load_results("made_up", workspace=study.folder)
    assert table.seeds["set_transformer"] == 2
    assert table.balanced_accuracy["set_transformer"] > 85
    checks = privlens.load_results("made_up", "explainers", workspace=study.folder)
    checks = checks.set_index(["model", "explainer"]).agreement
    assert checks["set_transformer", "integrated_gradients"] > 0.8
    assert checks["logistic", "gradient_times_input:smoothed copies=8"] > 0.5
    assert ("strategy_2", "gradient_times_input:smoothed copies=8") not in checks
    assert b"/Type /Font" in (study / "reports/made_up/figure3.pdf").read_bytes()


def test_editing_the_model_retrains_it_alone_and_editing_its_words_nothing(study, tmp_path):
    study = study.copy(tmp_path / "copy")
    for path in study.folder.glob("*.py"):
        path.write_text(path.read_text().replace('"""', '"""Reworded. ', 1) + "# A comment.\n")
    assert study.stale() == set()
    model = study / "set_transformer.py"
    model.write_text(model.read_text().replace("nn.ReLU()", "nn.Tanh()"))
    assert study.stale() == {"train_model", "explain_model", "write_report"}
    assert set(re.findall(r"model=(\w+)", study.dry_run())) == {"set_transformer"}
    with study.params() as params:
        params["models"]["set_transformer"]["width"] = "wide"
    with pytest.raises(privlens.PrivlensError, match=r"SetTransformer\.width: Input should be"):
        study.dry_run()


def test_the_notebook_ends_in_a_picture(study):
    notebook = nbformat.read(study / "explain_a_photo.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": study.folder}}).execute()
    assert "image/png" in notebook.cells[-1].outputs[0].data


def test_the_python_interface_gives_the_reports_figures(study, in_folder):
    in_folder(study.folder)
    model, test = (
        privlens.load_model(WEIGHTS),
        privlens.load_features("made_up").query("split == 'test'"),
    )
    own = "model == 'set_transformer' and seed == 1 and id in @test.index"
    stored = privlens.load_results("made_up", "predictions").query(own)
    np.testing.assert_allclose(model.predict(test).probability, stored.probability, atol=1e-5)
    assert privlens.evaluate(test, model.predict(test)).equals(privlens.evaluate(test, stored))
    scores = privlens.load_results("made_up", "attributions").query(own)
    for method in ("shapley", "integrated_gradients"):
        expected = scores[scores.explainer == method].groupby(["id", "category"]).score.sum()
        found = model.explain(test, method).set_index(["id", "category"]).score.sort_index()
        pd.testing.assert_series_equal(found, expected, atol=1e-4)
    photo = test[test["laptop count"] > 0].iloc[0]
    (axes,) = model.plot(photo).axes
    *steps, result = (bar.get_width() for bar in axes.patches)
    assert sum(steps) == pytest.approx(result, abs=1e-5) == model.predict(photo).probability.item()


def test_weights_run_no_code_that_the_user_has_not_named(study, tmp_path, in_folder):
    in_folder(tmp_path)
    shutil.copy(study / "set_transformer.py", tmp_path)
    with pytest.raises(
        privlens.PrivlensError, match="need the code 'set_transformer:SetTransformer'"
    ):
        privlens.load_model(study / WEIGHTS)
    assert "set_transformer" not in sys.modules
    assert privlens.load_model(study / WEIGHTS, code="set_transformer:SetTransformer").categories


def test_a_detector_and_a_classifier_of_ones_own_reach_the_scan(mine, tmp_path):
    dataset = {"folder": "album", "detector": "red", "concepts": False, "folds": 2}
    models = {"nearest": {"kind": "mine:Nearest"}, "logistic": {}}
    workspace = Workspace.create(tmp_path, dataset, models=models)
    with workspace.params() as params:
        params["detectors"]["red"] = {"kind": "mine:Red", "least": 200}
    for number in range(40):
        body, label = squares(number)
        Path("album", ("public", "private")[label]).mkdir(parents=True, exist_ok=True)
        Path("album", ("public", "private")[label], f"{number}.png").write_bytes(body)
    workspace.make("train")
    features, weights = privlens.load_features("mine"), "data/train/mine/nearest/seed-1"
    model = privlens.load_model(weights)
    stored = pd.read_parquet(f"{weights}/predictions.parquet").probability
    assert model.predict(features).probability.tolist() == stored.tolist()
    verdicts = [r.verdict == "private" for r in privlens.scan(features.path, model=weights)]
    assert verdicts == (stored > 0.5).tolist() and 0 < sum(verdicts) < 40

    # A dataset's own photos go to the fold that held them out, and others to the mean of the folds.
    model = privlens.load_model(linear := "data/train/mine/logistic/fixed")
    held_out = pd.read_parquet(f"{linear}/predictions.parquet").probability.to_numpy()
    folds = [privlens.load_model(linear, fold=n).predict(features).probability for n in (0, 1)]
    assert np.allclose(model.predict(features.path).probability, held_out)
    assert np.allclose(model.predict(map(Image.open, features.path)).probability, sum(folds) / 2)
    assert not np.allclose(held_out, sum(folds) / 2)
    Path("params.yaml").unlink()
    with pytest.raises(privlens.PrivlensError, match="need the code 'mine:Red'"):
        privlens.Scanner(weights, code="mine:Nearest")


def test_the_smallest_model_is_given_its_settings_as_written(mine):
    settings = mine("SetNet", width=32, learning_rate=0.1).settings
    assert (settings.width, settings.learning_rate, settings.patience) == (32, 0.1, 10)


def test_a_subclass_of_a_plain_model_gets_what_it_wrote(mine):
    model = mine("Negated", subtract_empty=False)
    assert [parent.__name__ for parent in type(model).__mro__[:3]] == [
        "Negated",
        "GaMlp",
        "Network",
    ]
    assert model.predict(torch.ones(3, 2, 2)).shape == (3,)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Absent", {}, "mine:Absent: AttributeError: module 'mine' has no attribute 'Absent'"),
        ("Red", {}, "must derive from privlens.Network"),
        ("SetNet", {"lerning_rate": 1}, "did you mean 'learning_rate'"),
        ("SetNet", {"learning_rate": -1}, "learning_rate: Input should be greater than 0"),
        ("Declared", {}, "mine:Declared.width: Field required"),
        ("Declared", {"width": 1, "widht": 1}, "widht: unknown setting; did you mean 'width'"),
        ("SetNet", {"outputs": 1}, r"forward must give a tensor of shape \(4, 2\).*gave \(4, 1\)"),
        ("NotANumber", {}, "NaN or infinite before any training"),
        ("Broken", {}, r"mine:Broken \(mine.py, line \d+\): AttributeError: .*'absent'"),
    ],
)
def test_a_mistake_gets_one_clear_line(mine, name, settings, message):
    examples = Examples(torch.rand(4, 2, 2), torch.tensor([0, 1, 0, 1]))
    with pytest.raises(privlens.PrivlensError, match=message) as raised, blamed_on(f"mine:{name}"):
        mine(name, **settings).fit(examples, examples)
    assert "\n" not in str(raised.value)


def test_an_explainers_settings_and_shape_are_checked(mine):
    with pytest.raises(privlens.PrivlensError, match=r"mine:flat\.copies: unknown setting"):
        load_explainers([PluginSection(kind="mine:flat", copies=1)])
    (group,) = groups(torch.ones(3, 2, 2), torch.arange(3))
    with pytest.raises(privlens.PrivlensError, match=r"of shape \(3, 2\), but gave shape \(3,\)"):
        load_explainers(["mine:flat"])["mine:flat"](mine("SetNet"), group)


def made_up_study(folder, models):
    workspace = Workspace.create(folder, write_made_up(folder, 0.05), models=models)
    with workspace.params() as params:
        params["explain"].update(checked_photos=5)
    return workspace


def test_a_model_may_edit_its_input_return_float64_or_have_no_gradient(mine, tmp_path):
    names = ("Halved", "HalvedInPlace", "InFloat64", "Presence")
    rows = {name: {"kind": f"mine:{name}", "learning_rate": 0.1, "max_epochs": 8} for name in names}
    results, _, _ = made_up_study(tmp_path, rows).analysed()
    twin, *same, presence = (results.runs[name][0] for name in names)
    assert twin.probability.std() > 0.05
    for run in same:
        np.testing.assert_allclose(run.probability, twin.probability, atol=1e-5)
        np.testing.assert_allclose(run.attributions().score, twin.attributions().score, atol=1e-4)
    assert set(presence.attributions().explainer) == {"shapley", "occlusion", "rise", "random"}


def test_a_file_that_a_model_or_an_explainer_names_is_watched(mine, tmp_path):
    workspace = made_up_study(tmp_path, {"row": {"kind": "mine:FromFile", "file": "a.txt"}})
    with workspace.params() as params:
        params["explain"]["explainers"] = [{"kind": "mine:scaled", "files": ["b.txt"]}]
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("1")
    workspace.make()
    Path("b.txt").write_text("2")
    assert workspace.make() == {"explain/row.seed-1"}
    Path("a.txt").write_text("2")
    assert workspace.make() == {"train/row.seed-1", "explain/row.seed-1"}


def test_the_manuals_examples_run_to_a_report(tmp_path):
    blocks = manual.blocks(manual.section("python", "Code of your own"))
    workspace = Workspace.create(tmp_path, {"manifest": "unused.csv"}, models={"logistic": {}})
    for (_, code), (_, settings) in zip(blocks[::2], blocks[1::2], strict=True):
        (tmp_path / f"{re.search(r'(my_[a-z]+):', settings)[1]}.py").write_text(code)
        with workspace.params() as params:
            for section, entries in YAML().load(settings).items():
                params[section].update(entries)
    (tmp_path / "datasets").mkdir()
    for number in range(20):
        (tmp_path / f"{number}.png").write_bytes(squares(number)[0])
    answers = [{"id": f"p{n}", "label": n % 2, "path": f"{n}.png", "votes": 3} for n in range(20)]
    (tmp_path / "datasets/answers.json").write_text(json.dumps(answers))
    with workspace.params() as params:
        params["datasets"]["survey"].update(detector="mine", concepts=False)
    workspace.make("report", "survey")
    assert list(workspace.metrics("survey")) == ["logistic", "set_net"]
    assert (
        "my_detector:Everywhere in its own precision"
        in (tmp_path / "reports/survey/index.html").read_text()
    )
