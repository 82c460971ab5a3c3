"""Brings earlier versions' receipts up to date, so that an upgrade looks at no photo again.

Each is renewed only if its hash shows that today's settings are those that its job ran with. Any
other counts as stale as it is. Jobs that are cheap to repeat, from the features on, just run again.
"""

import json
from pathlib import Path
from typing import Any

from privlens.core.files import file_digest, value_digest, write_json
from privlens.pipeline.receipts import RECEIPT, VERSION, Receipt, read_receipt
from privlens.pipeline.tasks import RULES, Task

# Version 1 has one hash for settings and code together. These are the code's hashes: by rule, and
# by the kind of dataset or detector where that chose code too.
CODE = {
    "list_photos own": ("b04e9a3c0843b3b4155bb0348163ddfbae9a3000c7f5e388b98731ca382de532"),
    "list_photos demo": ("b7c3187cc719af560b4a7e8e8a86bffa4a9c4fc81bfcfb39bc04aee6882f690e"),
    "list_photos dipa2": ("453b5aea6b7451be47672c87edbd8536365737dc7e01806c4a6f142bf06e8063"),
    "list_photos picalert_tags": (
        "53e8a2b419a6179f8fb7ec50fa2768355692225882e46459841ebf1e91e5778b"
    ),
    "list_photos privacyalert": (
        "9859e16031d2f856ad20765a5ec672ef3fbbd5fd1e2f2bfde0231954835ebf3f"
    ),
    "list_photos privacyalert_published": (
        "9859e16031d2f856ad20765a5ec672ef3fbbd5fd1e2f2bfde0231954835ebf3f"
    ),
    "download": ("345594cd40f67d73845d983d142283708383708b3b64b3b16a384dfc902c406c"),
    "detect_objects ultralytics": (
        "c650525497a70aa0f67e60a5755a0f96eefc8633dedd7fca9ac6967ad3ce88cf"
    ),
    "detect_objects transformers": (
        "8cc18313b016a83c50b08a338477db3915842806dfb5093248cbf55f7fb483b6"
    ),
    "import_detections own": ("d050d5e0637ab535fb3ce0c33dac68693e14dbed47ce0c00a61d1947042a644e"),
    "import_detections picalert_tags": (
        "975c914ee1e53c6fa879c9e9b2ffc858d935efe91d0fae6e04cb394b6dc31b2e"
    ),
    "import_detections privacyalert_published": (
        "3dc63129912abfea752a66ef2b1a47f0677169bf08ff3c450e5fce8d63e89258"
    ),
    "embed_photos": ("1bac06096b568e3662a735f69962afe318a125e63842479cb3e31f7f0ab4d2f4"),
    "score_concepts": ("3c147fcef601babfc32e077c14564ba3f2953dc1f7571f8dae9ad4f74f181842"),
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


def upgrade_receipts(tasks: list[Task]) -> None:
    """All at once, since version 1 names a job's parents by their receipts' hashes."""
    renewed = {}
    for task in (task for task in tasks if RULES[task.rule] in ("dataset", "detect")):
        old = read_receipt(task.folder)
        if old.get("version") == 1 and _code_name(task) in CODE:
            renewed[task] = _from_version_1(task, old)
        elif old.get("version") == 2 and "code" in old:
            renewed[task] = _from_version_2(task, old)
    for task, receipt in reversed(renewed.items()):  # children first, in case this is cut short
        if receipt:
            names = " ".join(task.setting_names)
            today = {"version": VERSION, "settings": task.settings_digest(), "setting_names": names}
            write_json(task.folder / RECEIPT, receipt | today)


def _from_version_2(task: Task, old: Receipt) -> Receipt | None:
    """It names code by import paths: the stage's, and then those that the settings chose."""
    kinds = list(task.code)
    paths = dict(zip(kinds, old["code"], strict=False))
    if old["settings"] != task.settings_digest(SETTINGS_OF_VERSION_2.split(), paths):
        return None
    code = dict(zip(kinds, old["code"].values(), strict=False))
    if code == {"embed_photos": "version 1"}:
        code = {"embed_photos": EMBEDDINGS}
    return old | {"code": code}


def _from_version_1(task: Task, old: Receipt) -> Receipt | None:
    code = CODE[_code_name(task)]
    if old.get("recipe") != value_digest([task.rule, "", "", _settings(task), code]):
        return None
    sources, inputs = old["sources"], {}
    for path in (path for path in task.inputs if path.suffix):
        parent = path.parent / RECEIPT
        if parent.is_file() and file_digest(parent) == old["parents"].get(path.parent.as_posix()):
            inputs[path.as_posix()] = read_receipt(path.parent)["files"].get(path.name)
    if task.rule == "score_concepts":  # the prompts are now a setting, whichever file holds them
        if not _has_same_prompts(task, old):
            return None
        sources = {}
    is_demo = task.settings.source.kind == "demo"
    ours = Path("data/photos", task.settings.dataset if is_demo else "by.url")
    replaceable = {
        name: digest
        for name, digest in sources.items()
        if task.rule == "detect_objects" or Path(name).parent == ours
    }
    return {
        "job": old["job"],
        "code": {kind: RESULTS_OF_VERSION_1.get(kind, "version 1") for kind in task.code},
        "sources": {name: digest for name, digest in sources.items() if name not in replaceable},
        "replaceable": replaceable,
        "inputs": inputs,
        "files": old["files"],
    }


def _has_same_prompts(task: Task, old: Receipt) -> bool:
    from privlens.core.storage import read_about

    (output,) = task.outputs
    if not output.is_file() or file_digest(output) != old["files"][output.name]:
        return False
    return json.dumps(read_about(output)["prompts"]) == json.dumps(task.reads.prompts.model_dump())


def _code_name(task: Task) -> str:
    if task.rule in ("list_photos", "import_detections"):
        return f"{task.rule} {task.settings.source.kind}"
    detector = task.settings.detector
    return (
        f"{task.rule} {detector.kind}" if task.rule == "detect_objects" and detector else task.rule
    )


def _settings(task: Task) -> Any:
    """The values that version 1 hashed for this job."""
    settings, source = task.settings, task.settings.source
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
            task.reads.detector.model_dump(include=DETECTOR_KEYS),
            precision,
        ],
        "embed_photos": lambda: [concepts.weights, concepts.revision, precision],
        "score_concepts": lambda: concepts.vocabulary,
    }[task.rule]()
