"""Tags as features. All of them are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from workspace import Workspace

import privlens
from privlens import PrivlensError
from privlens.core.spreadsheets import Row
from privlens.datasets.base import Context, Dataset, Listed
from privlens.datasets.privacyalert_tags import with_tags
from privlens.datasets.tags import tags_in
from privlens.pipeline import git_privacy
from privlens.settings.datasets import Published

MODELS = {"logistic": {}, "tags_only": {"kind": "logistic", "drop": ["all objects"]}}
MODELS["no_tags"] = {"kind": "logistic", "drop": ["all tags"]}


@pytest.mark.parametrize(
    "cell",
    [
        "beach; dog:0.8",
        "beach, dog:0,8;",
        " beach|dog : .8",
        "['beach', 'dog:0.8']",
        "#beach #dog:0.8",
        "beach\ndog:0.8\ndog:0.3\ncat:0",
    ],
)
def test_a_cell_is_read_however_it_was_typed(cell):
    assert tags_in(Row(Path("m.csv"), 2, {"tags": cell}), "tags") == {"beach": 1, "dog": 0.8}


def test_a_confidence_out_of_range_is_refused_but_a_ratio_is_a_tag():
    assert tags_in(Row(Path("m.csv"), 2, {"tags": "16:9"}), "tags") == {"16:9": 1}
    with pytest.raises(PrivlensError, match=r"m.csv.*'80' is not between 0 and 1"):
        tags_in(Row(Path("m.csv"), 2, {"tags": "dog:80"}), "tags")


@pytest.fixture
def workspace(tmp_path):
    """The tag "dog" makes a photo private, and the object "dog" means nothing."""
    dataset = {"manifest": "m.csv", "tags": "Keywords", "detections": "d.csv"}
    workspace = Workspace.create(tmp_path, dataset, models=MODELS)
    random, rows = np.random.default_rng(0), []
    for number in range(240):
        split, label = ("train", "train", "val", "test")[number % 4], int(random.random() < 0.5)
        tags = [("Dog", "dog ")[number % 2]] * label + ["people"] * (number % 3 == 0)
        tags += ["marlaquennick"] * (number < 8) + ["onlyintest"] * (split == "test")
        rows.append((f"p{number}", label, split, "; ".join([*tags, "marla@mail.example"])))
    manifest = pd.DataFrame(rows, columns=["id", "label", "split", "keywords"])
    manifest.to_csv(workspace / "m.csv", index=False)
    found = manifest[["id"]].assign(category=random.choice(["dog", "car"], 240), confidence=0.9)
    found.to_csv(workspace / "d.csv", index=False)
    return workspace


def test_tags_stand_beside_objects_and_no_rare_one_is_stored(workspace):
    results, analysis, said = workspace.analysed()
    assert results.data.vocabulary.tags == ["dog (tag)", "people (tag)"]
    scores = analysis.table.balanced_accuracy
    assert scores["logistic"] == scores["tags_only"] == 100 and scores["no_tags"] < 65
    assert said.startswith("“dog (tag)” decides most")
    for path in (workspace / "data").rglob("*.*"):
        stored = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else b""
        assert b"marla" not in stored + path.read_bytes()
    model = privlens.load_model(workspace / "data/train/mine/logistic/fixed")
    with pytest.raises(PrivlensError, match="needs tags"):
        privlens.Scanner(workspace / "data/train/mine/logistic/fixed", detector="absent.pt")
    assert "dog (tag)" in model.categories


def test_tags_stand_alone_and_one_of_them_may_mean_a_person(workspace):
    with workspace.params() as params:
        params["datasets"]["mine"] = {"manifest": "m.csv", "tags": "keywords", "person": "People"}
    results, analysis, _ = workspace.analysed()
    assert analysis.table.worst_group["logistic"] == 100 and len(analysis.groups) == 4
    assert "leaves it nothing" in results.skipped["no_tags"]
    said = set(results.runs["logistic"][0].explained.counterfactual.dropna())
    assert "public if the tag “dog” were gone" in said and not any("2 people" in s for s in said)


def test_tags_that_are_all_rare_stop_the_run(workspace):
    manifest = pd.read_csv(workspace / "m.csv")
    manifest.assign(keywords="dog beach " + manifest.id).to_csv(workspace / "m.csv", index=False)
    with pytest.raises(PrivlensError, match="parted by semicolons"):
        workspace.make("features")


def test_git_does_not_take_a_column_of_tags_however_harmless_it_looks(workspace):
    pd.read_csv(workspace / "m.csv").assign(keywords="dog").to_csv(workspace / "m.csv", index=False)
    with workspace.inside():
        git_privacy.protect()
    taken = (workspace / ".gitignore").read_text()
    assert "!/d.csv" in taken and "!/m.csv" not in taken


@pytest.mark.parametrize(
    ("which", "expected"), [("user", "Denver"), ("deep", "violin"), ("both", "Denver violin")]
)
def test_the_real_excerpts_of_privacyalerts(real_data, which, expected):
    root, settings = real_data("privacyalert"), Published(kind="privacyalert_published", tags=which)
    tags = with_tags(Dataset([Listed("51027421626", 0)]), root, settings, Context()).tags
    assert {tag.tag for tag in tags} & {"Denver", "violin"} == set(expected.split())
    for photo, message in [(Listed("51027421626", 1), "another label"), (Listed("7", 0), "no row")]:
        with pytest.raises(PrivlensError, match=message):
            with_tags(Dataset([photo]), root, settings, Context())
