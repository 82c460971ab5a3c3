"""Ultralytics' detectors. The network runs directly: `predict` pads a photo to suit its batch,
resets the thread count and, past a time limit, leaves photos without boxes."""

import os
import shutil
import tempfile
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import requests
import torch
from platformdirs import user_cache_path

from privlens.core.boxes import STORED_CONFIDENCE, Found
from privlens.core.errors import PrivlensError
from privlens.core.files import file_digest
from privlens.core.http import download_file
from privlens.images.photos import Photo
from privlens.settings.vision import UltralyticsSettings
from privlens.vision.detector import found
from privlens.vision.devices import Placement, finite
from privlens.vision.runner import Batcher

# Read on import. No analytics, no name lookups, no installing, no free unpickling.
os.environ.update(
    YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", ULTRALYTICS_SAFE_LOAD="1"
)

from ultralytics.data.augment import LetterBox
from ultralytics.nn.modules import C2f, Detect
from ultralytics.nn.tasks import load_checkpoint
from ultralytics.utils import downloads, nms, ops

RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"


class YoloDetector:
    def __init__(self, settings: UltralyticsSettings, place: Placement) -> None:
        path = _weights_file(settings.weights)
        try:
            # Under a plain name: Ultralytics would take yolov5n.pt to mean its own yolov5nu.pt.
            with tempfile.TemporaryDirectory() as folder:
                network = load_checkpoint(str(shutil.copyfile(path, Path(folder, "users.pt"))))[0]
        except Exception as error:  # unpickling raises many kinds
            raise PrivlensError(f"{path}: not usable as Ultralytics weights: {error}") from error
        if type(network.model[-1]).__name__ not in ("Detect", "v10Detect"):
            raise PrivlensError(f"{path}: these weights are not for a YOLO object detector")
        self.categories = [network.names[number] for number in sorted(network.names)]
        self.weights_sha256, self.precision = file_digest(path), place.precision
        self._settings = settings
        self._end_to_end = getattr(network, "end2end", False)
        stride = max(int(network.stride.max()), 32)
        self._letterbox = LetterBox(settings.size, auto=True, stride=stride)
        self._network = place.host(network.fuse(verbose=False))
        _decode_in_float32(network.model[-1])
        for block in network.modules():
            if type(block).forward is C2f.forward:
                block.forward = partial(_c2f_channels_last, block)
        self._batcher = Batcher(self._forward, place)

    def detect(self, photos: list[Photo]) -> list[list[Found]]:
        inputs = [
            torch.from_numpy(self._letterbox(image=np.asarray(photo.image))).permute(2, 0, 1) / 255
            for photo in photos
        ]
        results = []
        for photo, pixels, rows in zip(photos, inputs, self._batcher(inputs), strict=True):
            corners = ops.scale_boxes(pixels.shape[1:], rows[:, :4], photo.image.size[::-1])
            boxes = zip(corners.tolist(), rows[:, 4:].tolist(), strict=True)
            results.append([found(self.categories[int(n)], p, box, photo) for box, (p, n) in boxes])
        return results

    def _forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Per photo (boxes, 6): corners, confidence, category."""
        # One photo at a time, which the time limit of the suppression cannot cut short.
        return [
            nms.non_max_suppression(
                candidates[None],
                STORED_CONFIDENCE,
                self._settings.iou,
                max_det=self._settings.max_boxes,
                end2end=self._end_to_end,
            )[0].cpu()
            for candidates in finite(self._network(pixels)[0])
        ]


def _c2f_channels_last(block: C2f, x: torch.Tensor) -> torch.Tensor:
    """C2f's own halves are in no standard layout, which makes joining them the slowest step."""
    parts = [
        half.contiguous(memory_format=torch.channels_last) for half in block.cv1(x).chunk(2, 1)
    ]
    for layer in block.m:
        parts.append(layer(parts[-1]))
    return block.cv2(torch.cat(parts, 1))


def _decode_in_float32(head: Detect) -> None:
    """bfloat16 cannot tell pixel 400 from 401, so only the convolutions run in it."""
    decode, lock = head._inference, threading.Lock()
    head.dfl.float()
    head.stride, head.shape = head.stride.float(), None

    def decode_exactly(raw: dict[str, Any]) -> torch.Tensor:
        feats = [level[:, :1].float() for level in raw["feats"]]  # read only for their shape
        exact = {"boxes": raw["boxes"].float(), "scores": raw["scores"].float(), "feats": feats}
        with lock:  # the head keeps the anchors of the last shape that it saw
            return decode(exact)

    head._inference = decode_exactly


def _weights_file(weights: str) -> Path:
    if (path := Path(weights).expanduser()).is_file():
        return path
    if weights not in downloads.GITHUB_ASSETS_NAMES:
        raise PrivlensError(f"{weights}: neither a file nor the name of Ultralytics weights")
    path = user_cache_path("privlens", ensure_exists=True) / weights
    if not path.is_file():
        try:
            download_file(f"{RELEASE}/{weights}", path)
        except requests.RequestException as error:
            raise PrivlensError(
                f"{weights}: could not be downloaded from Ultralytics ({error}). "
                "Fetch the file yourself and set the detector's 'weights' to its path"
            ) from error
    return path
