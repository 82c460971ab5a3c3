"""Brings earlier versions' receipts up to date, so that an upgrade looks at no photo again.

Each is renewed only if its hash shows that today's settings are those that its job ran with. Any
other counts as stale as it is. Jobs that are cheap to repeat, from the features on, just run again.
"""

import json
from pathlib import Path
from typing import Any

from filelock import FileLock

from privlens.core.files import file_digest, value_digest
from privlens.pipeline.receipts import LOCAL, RECEIPT, VERSION, Receipt
from privlens.pipeline.recipes import Recipe
from privlens.settings.study import Settings

LISTED = "data/dataset/{}/labels.parquet"
LOCATED, ON_DISK = "data/download/{}/located.parquet", "data/download/{}/on_disk"
DETECTED = ["data/detect/{}/objects/detections.parquet", "data/detect/{}/objects/examined.parquet"]
# Up to version 3, the hash of a job's settings starts with the paths of its inputs.
INPUTS = {
    "list_photos": [],
    "download": [LISTED],
    "detect_objects": [LOCATED, ON_DISK],
    "import_detections": [LOCATED],
    "embed_photos": [ON_DISK, *DETECTED],
    "read_text": [ON_DISK, *DETECTED],
    "score_concepts": ["data/detect/{}/embeddings/embedded.parquet"],
}
# Version 1 has one hash for settings and code together. These are the code's hashes: by rule, and
# by the kind of dataset or detector where that chose code too.
CODE = {
    "list_photos own": "b04e9a3c0843b3b4155bb0348163ddfbae9a3000c7f5e388b98731ca382de532",
    "list_photos demo": "b7c3187cc719af560b4a7e8e8a86bffa4a9c4fc81bfcfb39bc04aee6882f690e",
    "list_photos dipa2": "453b5aea6b7451be47672c87edbd8536365737dc7e01806c4a6f142bf06e8063",
    "list_photos picalert_tags": "53e8a2b419a6179f8fb7ec50fa2768355692225882e46459841ebf1e91e5778b",
    "list_photos privacyalert": "9859e16031d2f856ad20765a5ec672ef3fbbd5fd1e2f2bfde0231954835ebf3f",
    "list_photos privacyalert_published": (
        "9859e16031d2f856ad20765a5ec672ef3fbbd5fd1e2f2bfde0231954835ebf3f"
    ),
    "download": "345594cd40f67d73845d983d142283708383708b3b64b3b16a384dfc902c406c",
    "detect_objects ultralytics": (
        "c650525497a70aa0f67e60a5755a0f96eefc8633dedd7fca9ac6967ad3ce88cf"
    ),
    "detect_objects transformers": (
        "8cc18313b016a83c50b08a338477db3915842806dfb5093248cbf55f7fb483b6"
    ),
    "import_detections own": "d050d5e0637ab535fb3ce0c33dac68693e14dbed47ce0c00a61d1947042a644e",
    "import_detections picalert_tags": (
        "975c914ee1e53c6fa879c9e9b2ffc858d935efe91d0fae6e04cb394b6dc31b2e"
    ),
    "import_detections privacyalert_published": (
        "3dc63129912abfea752a66ef2b1a47f0677169bf08ff3c450e5fce8d63e89258"
    ),
    "embed_photos": "1bac06096b568e3662a735f69962afe318a125e63842479cb3e31f7f0ab4d2f4",
    "score_concepts": "3c147fcef601babfc32e077c14564ba3f2953dc1f7571f8dae9ad4f74f181842",
}
# The keys that decided each kind of dataset's list of photos.
LISTING_KEYS = {
    "own": {"manifest", "folder", "private_value"},
    "demo": {"pictures", "planted", "noise"},
    "dipa2": {"root"},
    "picalert_tags": {"root"},
    "privacyalert": {"source", "zenodo", "photos"},
    "privacyalert_published": {"source", "zenodo"},
}
DETECTOR_KEYS = {"kind", "weights", "revision", "size", "iou", "max_boxes"}
# The `RESULTS` of the code that wrote version 1.
EMBEDDINGS = "ff7d9765855272e16e31e610aa4f34b5a9fccf44a4c9331119a1ae6784865aec"
RESULTS_OF_VERSION_1 = {
    "ultralytics": "d3285c37353a9e5b80511d81ba9cf6da2308bb265a1df3f7d17e5e62682a3297",
    "transformers": "ce7a09d5b45d18aa346b7ae51c7f6b603f392dc894a2a462128df694b6c2e6eb",
    "embed_photos": EMBEDDINGS,
}
# Of datasets, detectors and concepts.
SETTINGS_OF_VERSION_2 = (
    "archive background box_origin concepts confidence detections detector features folder folds "
    "iou kind manifest max_boxes min_score noise numbering part person photos pictures planted "
    "private_value prompts revision role root size skip_seeds small source split_seed subgroups "
    "vocabulary vocabulary_size votes weights zenodo"
)


def upgrade_receipts(settings: Settings, dataset: str) -> None:
    """All of a dataset's at once: version 1 names a job's parents by their receipts' hashes."""
    patterns = [f"{stage}/{dataset}/{RECEIPT}" for stage in ("dataset", "download")]
    paths = [
        p for each in (*patterns, f"detect/{dataset}/*/{RECEIPT}") for p in Path("data").glob(each)
    ]
    renewed = {}
    with FileLock(LOCAL / "locks" / "upgrade"):
        for path in paths:
            receipt = Receipt.read(path.parent)
            if receipt and receipt.version < VERSION:
                old = json.loads(path.read_bytes())
                rule = old.get("job", [""])[0]
                recipe = Recipe.of(settings, rule, {"dataset": dataset}) if rule in INPUTS else None
                if recipe and (facts := _migrated(recipe, old, path.parent)):
                    renewed[path.parent] = Receipt.model_validate(
                        facts | recipe.facts(facts["code"]) | {"version": VERSION}
                    )
        for folder, receipt in reversed(renewed.items()):  # children first, if this is cut short
            receipt.write(folder)


def _migrated(recipe: Recipe, old: dict[str, Any], folder: Path) -> dict[str, Any] | None:
    inputs = [path.format(recipe.settings.dataset) for path in INPUTS[recipe.rule]]
    if old["version"] == 1:
        return _from_version_1(recipe, old, list(map(Path, inputs)), folder)
    if old["version"] == 3:
        digest = recipe.settings_digest(old["setting_names"].split(), before=inputs)
        return old if old["settings"] == digest else None
    # Version 2 names code by import paths: the stage's, and then those that the settings chose.
    paths = dict(zip(recipe.code, old["code"], strict=False))
    if old["settings"] != recipe.settings_digest(SETTINGS_OF_VERSION_2.split(), inputs, paths):
        return None
    code = dict(zip(recipe.code, old["code"].values(), strict=False))
    if code == {"embed_photos": "version 1"}:
        code = {"embed_photos": EMBEDDINGS}
    return old | {"code": code}


def _from_version_1(
    recipe: Recipe, old: dict[str, Any], paths: list[Path], folder: Path
) -> dict[str, Any] | None:
    code = CODE.get(_code_name(recipe))
    if not code or old.get("recipe") != value_digest(
        [recipe.rule, "", "", _settings(recipe), code]
    ):
        return None
    sources, inputs = old["sources"], {}
    for path in (path for path in paths if path.suffix):
        parent = path.parent / RECEIPT
        is_same = parent.is_file() and file_digest(parent) == old["parents"].get(str(path.parent))
        inputs[str(path)] = json.loads(parent.read_bytes())["files"][path.name] if is_same else ""
    if recipe.rule == "score_concepts":  # the prompts are now a setting, whichever file holds them
        if not _has_same_prompts(recipe, old, folder / "concepts.parquet"):
            return None
        sources = {}
    is_demo = recipe.settings.source.kind == "demo"
    ours = Path("data/photos", recipe.settings.dataset if is_demo else "by.url")
    replaceable = {
        name: digest
        for name, digest in sources.items()
        if recipe.rule == "detect_objects" or Path(name).parent == ours
    }
    return {
        "code": {kind: RESULTS_OF_VERSION_1.get(kind, "version 1") for kind in recipe.code},
        "sources": {name: digest for name, digest in sources.items() if name not in replaceable},
        "replaceable": replaceable,
        "inputs": inputs,
        "files": old["files"],
    }


def _has_same_prompts(recipe: Recipe, old: dict[str, Any], output: Path) -> bool:
    from privlens.core.storage import read_about

    if not output.is_file() or file_digest(output) != old["files"][output.name]:
        return False
    return json.dumps(read_about(output)["prompts"]) == json.dumps(
        recipe.reads.prompts.model_dump()
    )


def _code_name(recipe: Recipe) -> str:
    if recipe.rule in ("list_photos", "import_detections"):
        return f"{recipe.rule} {recipe.settings.source.kind}"
    detector = recipe.settings.detector
    return (
        f"{recipe.rule} {detector.kind}"
        if recipe.rule == "detect_objects" and detector
        else recipe.rule
    )


def _settings(recipe: Recipe) -> Any:
    """The values that version 1 hashed for this job."""
    settings, source = recipe.settings, recipe.settings.source
    precision, concepts, download = (
        settings.inference.precision,
        settings.concepts,
        settings.download,
    )
    return {
        "list_photos": lambda: [
            source.model_dump(include={"kind", *LISTING_KEYS[source.kind]}),
            source.has_ready_detections,
        ],
        "download": lambda: [download.max_megabytes, download.allow_incomplete],
        "import_detections": lambda: getattr(source, "detections", None),
        "detect_objects": lambda: [
            recipe.reads.detector.model_dump(include=DETECTOR_KEYS),
            precision,
        ],
        "embed_photos": lambda: [concepts.weights, concepts.revision, precision],
        "score_concepts": lambda: concepts.vocabulary,
    }[recipe.rule]()
