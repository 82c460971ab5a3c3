"""What `git add --all` takes. All names and positions are made up."""

import pandas as pd
import pytest
from workspace import ROOT, Workspace, serve_squares, squares

from privlens import PrivlensError

BESIDE_PHOTOS = {
    "album/a.jpg.json": '{"geoData": {"latitude": 51.5}}',
    "album/a.json": '{"imageData": "/9j/4AAQ"}',
    "album/a.txt": "Jane Doe at the clinic",
    "album/people.csv": "file,name",
    "album/a.yaml": "name: Jane Doe",
    "a.json": '{"imageData": "/9j/4AAQ"}',
}


def added(workspace):
    workspace.run("git add --all")
    return set(workspace.run("git diff --cached --name-only").splitlines())


def test_git_takes_only_code_settings_and_the_tables_that_the_settings_name(tmp_path):
    workspace = Workspace.create(
        tmp_path, {"manifest": "album/labels [1].csv", "features": "f.csv"}
    )
    before = added(workspace)
    for name in ("album/private/a.JPG", "IMG_0001", "trip/clip.mov", "check.html", *BESIDE_PHOTOS):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_bytes(BESIDE_PHOTOS.get(name, "").encode() or squares(0)[0])
    (workspace / "album/labels [1].csv").write_text("id,label\na,0\nb,1")
    (workspace / "f.csv").write_text("id,x\na,0\nb,1")
    (workspace / "my_model.py").touch()
    workspace.make("dataset")
    assert {"params.yaml", "workflow/Snakefile", ".dvc/config", "data/README.md"} <= before
    assert added(workspace) - before == {"album/labels [1].csv", "f.csv", "my_model.py"}


def test_the_secret_of_a_signed_url_is_not_versioned(tmp_path, server, yolo_weights):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv", "concepts": False})
    workspace.use_tiny_yolo(yolo_weights)
    serve_squares(server, manifest := workspace / "m.csv", 6)
    server.routes = {f"{path}?Signature=SECRET": reply for path, reply in server.routes.items()}
    del server.routes["/0.png?Signature=SECRET"]
    manifest.write_text(manifest.read_text().replace(".png", ".png?Signature=SECRET"))
    workspace.make("detect")
    assert len(server.requests) == 6 and "m.csv" not in added(workspace)
    for path in (*tmp_path.glob("data/d*/**/*.parquet"), *tmp_path.glob("data/d*/**/*.json")):
        text = pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text()
        assert "SECRET" not in text


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_in_a_clone_nothing_of_ones_own_dataset_reaches_git(tmp_path):
    clone = Workspace(ROOT).clone(tmp_path / "clone")
    for name in ("labels.csv", "reports/mine/subgroups.csv", "demo-remote/files/md5/00/0123"):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text("id,label,path\na,0,a.png\nb,1,b.png")
    with clone.params() as params:
        params["datasets"]["mine"], params["dataset"] = {"manifest": "labels.csv"}, "mine"
    clone.run("dvc repro dataset@mine")
    clone.run("dvc push dataset@mine")
    assert added(clone) == {"params.yaml", "dvc.lock"}


PLAIN = "id,label,url,camera\na,0,http://127.0.0.1/a,old\nb,1,http://127.0.0.1/b,new\n"
PRIVATE_MANIFESTS = {
    "signed": PLAIN.replace("/a,", "/a?Signature=SECRET,"),
    "pictures": PLAIN.replace("http://127.0.0.1/a", '"data:image/png;base64,SECRET"'),
    "exif": PLAIN.replace("camera", "exif").replace("old", "SECRET"),
    "positions": PLAIN.replace("camera", "where").replace("old", "51.500729"),
    "free text": PLAIN.replace("old", "SECRET: a visit to the clinic on Monday"),
}


@pytest.mark.parametrize("kind", PRIVATE_MANIFESTS)
def test_a_committed_manifest_that_turns_private_stops_the_run_until_git_lets_go(tmp_path, kind):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    (tmp_path / "m.csv").write_text(PLAIN)
    workspace.make("dataset")
    assert "m.csv" in added(workspace)
    workspace.commit()
    (tmp_path / "m.csv").write_text(PRIVATE_MANIFESTS[kind])
    with pytest.raises(PrivlensError, match=r"git tracks this file.*`git rm --cached m.csv`"):
        workspace.make("dataset")
    workspace.run("git rm --cached --quiet m.csv")
    workspace.make("dataset")
    workspace.commit()
    assert "m.csv" not in workspace.run("git ls-files").split()
    assert "SECRET" not in pd.read_parquet(tmp_path / "data/dataset/mine/labels.parquet").to_csv()


@pytest.mark.parametrize("column", ["id", "path", "group"])
def test_a_secret_in_a_column_that_dvc_stores_is_refused(tmp_path, column):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv"})
    table = pd.DataFrame({"id": ["a", "b"], "label": [0, 1], "path": "a.jpg", "group": "x"})
    table.loc[0, column] = "https://example.org/a.jpg?Signature=SECRET"
    table.to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(PrivlensError, match=f"row 2: its {column} holds a picture, or a URL"):
        workspace.make("dataset")
