"""BERT, as it was tuned to tag the names of people, places and organisations."""

from pathlib import Path

import torch
from torch import Tensor


class Tagger(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        from transformers import BertForTokenClassification

        self.bert = BertForTokenClassification.from_pretrained(folder, use_safetensors=True)

    def forward(self, tokens: Tensor) -> list[Tensor]:
        """From (1, tokens) to each tag's probability (tokens, tags)."""
        return [self.bert(tokens).logits[0].softmax(1)]

    def examples(self) -> list[dict[str, Tensor]]:
        return [{"tokens": torch.randint(1000, 5000, (1, length))} for length in (9, 23)]
