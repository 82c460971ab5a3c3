"""The open vocabulary and the outlines against Transformers' own calls, on coco-sample.

Both sides start from files, get every core, and have their models loaded beforehand.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from bench_vision import PHOTOS
from measuring import race, show
from PIL import Image, ImageDraw

from privlens.core.machine import usable_cores
from privlens.images.photos import read_photo
from privlens.scanning.finders import DETR
from privlens.settings.vision import InferenceSettings, OpenVocabularySettings
from privlens.vision.detectors.base import ObjectFinder
from privlens.vision.detectors.open_vocabulary import PROMPT, OpenVocabularyDetector
from privlens.vision.finder import Observation
from privlens.vision.outlines.finder import SAM, SAM_REVISION, OutlineFinder
from privlens.vision.runner import Runner
from privlens.vision.weights import hub_folder

WORDS = ["person", "human face", "license plate"]  # the pipeline's time grows with their number
SAMPLE = 8


def open_vocabulary() -> None:
    settings, paths = OpenVocabularySettings(kind="open_vocabulary", words=WORDS), PHOTOS[:SAMPLE]
    folder = hub_folder(settings.weights, settings.revision)
    from transformers import pipeline

    plain, prompts = (
        pipeline("zero-shot-object-detection", str(folder)),
        list(map(PROMPT.format, WORDS)),
    )
    runner = Runner(partial(OpenVocabularyDetector, settings), InferenceSettings(), usable_cores())

    def baseline() -> list[Any]:
        torch.set_num_threads(usable_cores())
        return [plain(read_photo(path).image, prompts, threshold=0.05) for path in paths]

    def ours() -> list[Any]:
        return list(runner.map(lambda own, batch: own.detect(list(map(read_photo, batch))), paths))

    slow, fast, theirs, mine = race(baseline, ours, 1)
    gaps = [
        abs(a[0]["score"] - b[0].confidence) for a, b in zip(theirs, mine, strict=True) if a and b
    ]
    agreement = f"the best scores of {len(gaps)} photos differ by at most {max(gaps):.4f}"
    show(
        f"OWL-ViT, {len(WORDS)} words, {runner.precision}",
        slow / SAMPLE,
        fast / SAMPLE,
        "s a photo",
        agreement,
    )


def outlines() -> None:
    """Transformers' mask-generation pipeline takes no boxes, so the baseline is its model and its
    processor, with all of a photo's boxes in one call."""
    folder, inference = hub_folder(SAM, SAM_REVISION), InferenceSettings(device="cpu")
    from transformers import Sam2Model, Sam2Processor

    model, processor = Sam2Model.from_pretrained(folder), Sam2Processor.from_pretrained(folder)
    detr = (
        Runner(partial(ObjectFinder, DETR), inference, 1, prefer_exports=True).finders[0].detector
    )
    cases = []
    for path in PHOTOS:
        found = detr.detect([read_photo(path)])[0] if len(cases) < SAMPLE else []
        if people := [
            r for r in found if r.kind == "person" and r.confidence > 0.9 and r.area > 5000
        ]:
            cases.append((path, people))
    runner = Runner(OutlineFinder, inference, usable_cores(), prefer_exports=True)

    def baseline() -> list[np.ndarray]:
        torch.set_num_threads(usable_cores())
        masks = []
        for path, people in cases:
            corners = [
                [x, y, x + width, y + height] for x, y, width, height in (r.box for r in people)
            ]
            inputs = processor(read_photo(path).image, input_boxes=[corners], return_tensors="pt")
            with torch.no_grad():
                found = model(**inputs, multimask_output=False).pred_masks
            masks.append(
                processor.post_process_masks(found, inputs["original_sizes"])[0].any(0)[0].numpy()
            )
        return masks

    def outline(finder: OutlineFinder, batch: list[Any]) -> list[Observation]:
        photos = [read_photo(path) for path, _ in batch]
        return finder.find(
            photos, [Observation(p.size, own) for p, (_, own) in zip(photos, batch, strict=True)]
        )

    list(runner.map(outline, cases[:1]))  # loads it
    slow, fast, theirs, mine = race(baseline, lambda: list(runner.map(outline, cases)), 1)
    held = [_mask(found)[mask].mean() for mask, found in zip(theirs, mine, strict=True)]
    agreement = f"ours hold {np.mean(held):.1%} of its masks, and at least {min(held):.1%}"
    show("outlines", slow / SAMPLE, fast / SAMPLE, "s a photo", agreement)


def _mask(found: Observation) -> np.ndarray:
    draw = ImageDraw.Draw(mask := Image.new("1", found.size))
    for region in found.objects:
        x, y, width, height = region.box
        draw.polygon(region.outline, 1) if region.outline else draw.rectangle(
            (x, y, x + width, y + height), 1
        )
    return np.asarray(mask)


def main() -> None:
    if PHOTOS:
        open_vocabulary()
        outlines()
