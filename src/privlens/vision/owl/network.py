"""OWL-ViT's image tower and heads. They never see a word, so one pass serves any number of them."""

from pathlib import Path

import torch

from privlens.core.errors import PrivlensError


class Proposals(torch.nn.Module):
    """From pixels (photos, 3, height, width) to the proposals that `boxes.py` describes.

    A picture that is smaller than the network's square is taken for that square's top left part.
    The other patches are left out, and cost nothing.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        from transformers import AutoConfig, OwlViTForObjectDetection

        if (kind := AutoConfig.from_pretrained(folder).model_type) != "owlvit":
            raise PrivlensError(f"{folder}: is a '{kind}' model, but an OWL-ViT is needed")
        self.owl = OwlViTForObjectDetection.from_pretrained(folder, use_safetensors=True)
        del self.owl.owlvit.text_model
        self._grid = self.owl.num_patches_height, self.owl.num_patches_width
        # Each patch starts by proposing itself. As no buffer, this stays in float32.
        self._box_bias = self.owl.compute_box_bias(*self._grid).view(*self._grid, 4)

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        tower, head = self.owl.owlvit.vision_model, self.owl.class_head
        grid = tower.embeddings.patch_embedding(pixels.to(self.owl.dtype)).permute(0, 2, 3, 1)
        photos, rows, columns, _ = grid.shape
        places = tower.embeddings.position_embedding.weight
        grid = grid + places[1:].view(*self._grid, -1)[:rows, :columns]
        whole = (tower.embeddings.class_embedding + places[0]).expand(photos, 1, -1)
        tokens = tower.pre_layernorm(torch.cat([whole, grid.flatten(1, 2)], dim=1))
        tokens = tower.post_layernorm(tower.encoder(inputs_embeds=tokens).last_hidden_state)
        patches = self.owl.layer_norm(tokens[:, 1:] * tokens[:, :1])  # (photos, patches, width)

        embeddings = torch.nn.functional.normalize(head.dense0(patches).float(), dim=2)
        shift, scale = head.logit_shift(patches).float(), head.elu(head.logit_scale(patches)) + 1
        bias = self._box_bias[:rows, :columns].flatten(0, 1).to(patches.device)
        boxes = (self.owl.box_head(patches).float() + bias).sigmoid()
        return [torch.cat([embeddings, shift, scale.float(), boxes], dim=2)]

    def reduce_precision(self, dtype: torch.dtype) -> None:
        self.to(dtype)

    def examples(self) -> list[dict[str, torch.Tensor]]:
        return [{"pixels": torch.randn(1, 3, *shape)} for shape in ((96, 128), (160, 64))]
