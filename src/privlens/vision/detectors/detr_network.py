"""DETR, with its batch norms folded into their convolutions."""

from pathlib import Path

import torch
from torch import Tensor, nn

from privlens.core.errors import PrivlensError
from privlens.vision.batch_norms import fold_batch_norms


class DetrNetwork(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        from transformers import DetrForObjectDetection

        try:
            self.detr = DetrForObjectDetection.from_pretrained(folder, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise PrivlensError(f"{folder}: not usable as a detector: {error}") from error
        fold_batch_norms(self.detr)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Logits (photos, queries, labels + 1), and each query's centre and size as shares."""
        found = self.detr(pixel_values=pixels)
        return [found.logits, found.pred_boxes]

    def reduce_precision(self, dtype: torch.dtype) -> None:
        """Only where the time goes. Leaving the residual sums and the decoder in float32 costs
        nothing and halves the error in the confidences."""
        model = self.detr.model
        linears = [layer for layer in model.encoder.modules() if isinstance(layer, nn.Linear)]
        for part in (model.backbone.model, *linears):
            part.to(dtype).register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))
        for part in (model.input_projection.to(dtype), *linears):
            part.register_forward_hook(lambda _, __, output: output.float())

    def examples(self) -> list[dict[str, Tensor]]:
        return [{"pixels": torch.rand(1, 3, *shape)} for shape in ((128, 160), (203, 131))]
