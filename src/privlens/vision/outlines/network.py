"""SAM 2.1 in two parts, so that one pass over the picture serves all its boxes."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

# Half of the side that it was trained at, for a quarter of the work. A cover has a margin anyway.
SIDE = 512
STRIDES = (4, 8, 16)  # of the three maps of features
CHANNELS = (32, 64, 256)


class SamEncoder(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam = _sam(folder)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return list(self.sam.get_image_embeddings(pixels))

    def examples(self) -> list[dict[str, Tensor]]:
        return [{"pixels": torch.randn(1, 3, SIDE, SIDE)} for _ in range(2)]


class SamDecoder(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.sam = _sam(folder)
        del self.sam.vision_encoder

    def forward(
        self, fine: Tensor, middle: Tensor, coarse: Tensor, corners: Tensor
    ) -> list[Tensor]:
        """For one box's corners (4,): its mask's logits (SIDE / 4, SIDE / 4), and the overlap with
        the true mask that the network expects."""
        features, boxes = [fine, middle, coarse], corners.view(1, 1, 4)
        found = self.sam(image_embeddings=features, input_boxes=boxes, multimask_output=False)
        return [found.pred_masks[0, 0, 0], found.iou_scores[0, 0]]

    def examples(self) -> list[dict[str, Tensor]]:
        maps = list(zip(("fine", "middle", "coarse"), CHANNELS, STRIDES, strict=True))
        return [
            {name: torch.randn(1, width, SIDE // by, SIDE // by) for name, width, by in maps}
            | {"corners": torch.tensor(corners)}
            for corners in ([10.0, 20, 300, 400], [200.0, 100, 260, 500])
        ]


def _sam(folder: Path) -> Any:
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(folder)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in STRIDES]
    return Sam2Model.from_pretrained(folder, config=config, use_safetensors=True)
