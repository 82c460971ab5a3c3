import subprocess
import sys

import pytest
from workspace import ROOT, Workspace

from privlens import PrivlensError
from privlens.pipeline.workspace import create_workspace
from privlens.settings.loading import load_settings

PARAMS = (ROOT / "params.yaml").read_text()


def load(tmp_path, text, **overrides):
    (tmp_path / "params.yaml").write_bytes(text.encode())
    return load_settings(tmp_path / "params.yaml", overrides)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learning_rate", "lerning_rate", "models.mlp.lerning_rate.*did you mean 'learning_rate'"),
        ("  workers: 8", "  wokers: 8", "download.wokers.*did you mean 'workers'"),
        ("seeds: [789,", "seed: [789,", "seed: unknown setting; did you mean 'seeds'"),
        ("seeds: [789,", "seeds: [1789,", "seeds: a seed is listed twice"),
        ("seeds: [789, 1789,", "seeds: [", "skip_seeds: leaves no seed"),
        ("dataset: demo", "dataset: dipa", "dataset: unknown name 'dipa'; did you mean 'dipa2'"),
        ("detector: detr", "detector: yolo3", "demo.detector: unknown name 'yolo3'"),
        ("confidence: 0.8", "confidence: 80", r"detectors.detr.confidence.*found 80"),
        ("confidence: 0.8", "confidence: 0,8", r"detectors.detr.confidence.*found '0,8'"),
        ("strategy_2: {}", "strategy_2: {weighted: true}", "strategy_2.weighted: unknown"),
        ("  gip:", "  gipp:", "models.gipp: unknown kind 'gipp'; did you mean 'gip'"),
        ("  gip:", "  mlp:", 'duplicate key "mlp"'),
        ("  probe: {}", "  a; rm: {kind: mlp}", "a name may hold only"),
        ("occlusion, deeplift", "oclusion, deeplift", "explain.explainers.*'occlusion'"),
        ("  # holiday:", "  holiday: {}", "datasets.holiday: give either 'manifest' or 'folder'"),
        ("  # holiday:", "  2024_01: {manifest: m}", "reads one of the names as 202401.*quotes"),
        ("  probe: {}", "  a: {kind: 'absent:Net'}", "models.a: absent:Net: there is no module"),
        ("  probe: {}", "  a: {kind: my_models.Net}", "an import path is written module:Name"),
        ("device: auto", "device: gpu", "inference.device"),
    ],
)  # fmt: skip
def test_a_wrong_setting_is_refused_by_name(tmp_path, old, new, message):
    assert old in PARAMS
    with pytest.raises(PrivlensError, match=f"(?s)params.yaml.*{message}"):
        load(tmp_path, PARAMS.replace(old, new))


def test_the_file_as_windows_saves_it(tmp_path):
    typed = "\ufeff" + PARAMS.replace("\n", "\r\n").replace("0.001", "1e-3")
    assert load(tmp_path, typed) == load(tmp_path, PARAMS)


def test_only_the_dataset_can_be_overridden(tmp_path):
    assert len(load(tmp_path, PARAMS, dataset="dipa2").runs("mlp")) == 5
    with pytest.raises(PrivlensError, match="--config seeds"):
        load(tmp_path, PARAMS, seeds=[1])


def test_concept_rows_need_photos(tmp_path):
    assert "strategy_3" in load(tmp_path, PARAMS, dataset="privacyalert").rows
    assert "strategy_3" not in load(tmp_path, PARAMS, dataset="privacyalert_published").rows


def test_snakemake_refuses_before_any_work(tmp_path):
    workspace = Workspace.create(tmp_path, {"manifest": "m.csv", "fold": 5})
    output = workspace.run("snakemake --cores 1", fails=True)
    assert "datasets.mine.fold: unknown setting; did you mean 'folds'?" in output
    assert "Traceback" not in output
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["README.md"]


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(PrivlensError, match=r"already holds params\.yaml"):
        create_workspace(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_only_jobs_that_need_torch_import_it():
    light = ["cli", "api.tables", "pipeline.rules", "pipeline.run", "download.gathering"]
    light += ["vision.detectors.detection", "features.building", "report.writing"]
    imports = ", ".join(f"privlens.{name}" for name in light)
    subprocess.run(
        [sys.executable, "-c", f"import sys, {imports}; assert 'torch' not in sys.modules"],
        check=True,
    )


@pytest.mark.parametrize(("name", "as_given"), [("2024_01", 202401), ("007", 7), ("1e3", 1000.0)])
def test_a_name_that_snakemake_reads_as_a_number_is_kept(tmp_path, name, as_given):
    text = PARAMS.replace("  # holiday:", f"  '{name}': {{manifest: m.csv}}")
    assert load(tmp_path, text, dataset=as_given).dataset == name


def test_snakemakes_start_imports_no_table_library():
    code = """
import sys
from privlens.pipeline import rules, terminal
from privlens.pipeline.recipes import Recipe
from privlens.settings.loading import load_settings
settings = load_settings(overrides={"dataset": "dipa2"})
for rule in terminal.DOING.keys() - {"write_comparison"}:
    row = {"model": "mlp", "run": "seed-789"} if rule.endswith("_model") else {}
    if recipe := Recipe.of(settings, rule, {"dataset": "dipa2", **row}):
        recipe.code
assert not {"pandas", "torch"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_weights_are_not_transferred_to_their_own_dataset(tmp_path):
    row = "  moved: {kind: trained, weights: ./data/train/dipa2/mlp/seed-789}"
    text = PARAMS.replace("  probe: {}", row)
    assert "moved" in load(tmp_path, text).rows
    assert "this dataset's own" in load(tmp_path, text, dataset="dipa2").skipped["moved"]
