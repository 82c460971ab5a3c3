"""Ultralytics' detectors. The network runs directly: `predict` pads a photo to suit its batch,
resets the thread count and, past a time limit, leaves photos without boxes."""

import copy
import logging
import math
import os
import shutil
import tempfile
import threading
import zipfile
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import requests
import torch
from platformdirs import user_cache_path

from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest
from privlens.core.fingerprints import module_digest
from privlens.core.http import download_file
from privlens.core.regions import STORED_CONFIDENCE, Region
from privlens.images.photos import Photo
from privlens.settings.vision import UltralyticsSettings
from privlens.vision.batches import Batcher, finite, placed
from privlens.vision.exported import softmax
from privlens.vision.exported.cache import NotExported, exported
from privlens.vision.exported.tracing import trace
from privlens.vision.finder import region_from_corners
from privlens.vision.onnx_runtime import Session
from privlens.vision.placement import Placement

# Read on import. No analytics, no name lookups, no installing.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")

from ultralytics import __version__ as ULTRALYTICS
from ultralytics.data.augment import LetterBox
from ultralytics.nn import tasks
from ultralytics.utils import downloads, nms, ops

# Names what this code gives for a photo. Change it when that changes (docs/development.md).
RESULTS = "d3285c37353a9e5b80511d81ba9cf6da2308bb265a1df3f7d17e5e62682a3297"
RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
# The export of a head without suppression picks 300 places, which a narrower input may lack.
FEWEST_PIXELS = 160 * 192
_loading = threading.Lock()
log = logging.getLogger(__name__)


class YoloDetector:
    def __init__(self, settings: UltralyticsSettings, place: Placement) -> None:
        path = weights_file(settings.weights)
        network = _detector_in(path)
        self.categories = [network.names[number] for number in sorted(network.names)]
        self.weights_sha256, self._settings = file_digest(path), settings
        self._end_to_end = getattr(network, "end2end", False)
        stride = max(int(network.stride.max()), 32)
        self._letterbox = LetterBox(
            math.ceil(settings.size / stride) * stride, auto=True, stride=stride
        )
        # Reduced precision has never been compared on trained weights, so it must be asked for.
        place = place.in_float32() if place.is_automatic or place.is_exported else place
        self.precision = place.precision
        self._network = network
        can_export = (place.device, place.precision) == ("cpu", "float32")
        self._session = self._exported(stride) if can_export else None
        if self._session is None or self._end_to_end:
            if next(network.parameters()).is_meta:  # a large one gives its weights to the export
                network = _detector_in(path)
                self._network = network
            placed(network.model[:-1], place)
            network.model[-1] = _ExactHead(placed(network.model[-1], place.in_float32()))
        else:
            self._network = None  # its memory is no longer needed
        if place.device != "cpu":
            import_module("torchvision")  # only then does Ultralytics use its compiled suppression
        self._batcher = Batcher(self._forward, place)

    def _exported(self, stride: int) -> Session | None:
        """None if it has to run in torch."""
        # Heads without suppression pick their best 300 places, so there must be as many.
        shapes = (5 * stride, 6 * stride), (7 * stride, 5 * stride)
        # Their order is arbitrary among equal scores, so only the scores can be compared.
        check = (lambda out: out[..., 4]) if self._end_to_end else None
        export = partial(
            trace,
            self._network,
            lambda out: [out[0]],
            shapes,
            compared=check,
            rewrite=softmax.spell_out_softmax,
        )
        made_from = [ULTRALYTICS, module_digest(softmax.__name__)]
        try:
            return exported("yolo", self.weights_sha256, made_from, export)
        except NotExported as error:
            log.warning("%s runs in torch, which is slower: %s", self._settings.weights, error)
            return None

    def detect(self, photos: list[Photo]) -> list[list[Region]]:
        inputs = [
            torch.from_numpy(self._letterbox(image=np.asarray(photo.image))).permute(2, 0, 1) / 255
            for photo in photos
        ]
        outputs = self._batcher(inputs) if self._session is None else map(self._run_export, inputs)
        results = []
        for photo, pixels, rows in zip(photos, inputs, outputs, strict=True):
            corners = ops.scale_boxes(pixels.shape[1:], rows[:, :4], photo.image.size[::-1])
            boxes = zip(corners.tolist(), rows[:, 4:].tolist(), strict=True)
            results.append(
                [
                    region_from_corners(self.categories[int(n)], p, box, photo)
                    for box, (p, n) in boxes
                ]
            )
        return results

    def _forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        return [self._suppress(one) for one in self._network(pixels)[0].split(1)]

    def _run_export(self, pixels: torch.Tensor) -> torch.Tensor:
        assert self._session
        if self._end_to_end and pixels[0].numel() < FEWEST_PIXELS:
            return self._batcher([pixels])[0]
        (candidates,) = self._session.run(None, {"pixels": pixels[None].contiguous().numpy()})
        return self._suppress(torch.from_numpy(candidates))

    def _suppress(self, candidates: torch.Tensor) -> torch.Tensor:
        """(boxes, 6): corners, confidence, category. Of one photo, so that the time limit of the
        suppression cannot cut it short."""
        return nms.non_max_suppression(
            finite(candidates),
            STORED_CONFIDENCE,
            self._settings.iou,
            max_det=self._settings.max_boxes,
            end2end=self._end_to_end,
        )[0].cpu()


class _ExactHead(torch.nn.Module):
    """The last layer in float32: bfloat16 cannot tell pixel 400 from 401."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.head, self.f, self.i = head.float(), head.f, head.i  # its inputs' places, and its own
        head.stride = head.stride.float()

    def forward(self, levels: list[torch.Tensor]) -> Any:
        # The head keeps the anchors of the last shape that it saw, so each call needs its own.
        return copy.copy(self.head)([level.float() for level in levels])


def _detector_in(path: Path) -> Any:
    try:
        network = _load_safely(path)
    except Exception as error:  # unpickling raises many kinds
        raise PrivlensError(f"{path}: not usable as Ultralytics weights: {error}") from error
    if type(network.model[-1]).__name__ not in ("Detect", "v10Detect"):
        raise PrivlensError(f"{path}: these weights are not for a YOLO object detector")
    network = network.fuse(verbose=False).eval()
    network.model[-1].dynamic = True  # its anchors follow each photo's shape
    return network


def _load_safely(path: Path) -> Any:
    """Unpickles only Ultralytics' and torch's own classes. The switch is set for this call, since
    Ultralytics reads it from the environment on import, which may have come before ours."""
    # Under a plain name: Ultralytics would take yolov5n.pt to mean its own yolov5nu.pt.
    with _loading, tempfile.TemporaryDirectory() as folder:
        copied = shutil.copyfile(path, Path(folder, "users.pt"))
        before = tasks.SAFE_LOAD
        tasks.SAFE_LOAD = True
        try:
            return tasks.load_checkpoint(str(copied))[0]
        finally:
            tasks.SAFE_LOAD = before


def weights_file(weights: str) -> Path:
    if (path := Path(weights).expanduser()).is_file():
        return path
    if weights not in downloads.GITHUB_ASSETS_NAMES:
        raise PrivlensError(f"{weights}: neither a file nor the name of Ultralytics weights")
    path = user_cache_path("privlens", ensure_exists=True) / weights
    if not zipfile.is_zipfile(path):  # as all of torch's checkpoints are
        try:
            download_file(f"{RELEASE}/{weights}", path, is_whole=zipfile.is_zipfile)
        except requests.RequestException as error:
            raise PrivlensError(
                f"{weights}: could not be downloaded from Ultralytics ({error}). "
                "Fetch the file yourself and set the detector's 'weights' to its path"
            ) from error
    return path
