"""Exports GPT-2 as one step on a donated key-value cache: python export_gpt2.py FOLDER"""

import sys
from typing import Any

import torch
from transformers import GPT2LMHeadModel

from hlorun import export

MODEL = "openai-community/gpt2"
CONTEXT = 128  # the tokens that the cache has room for
PROMPT = [464, 3139, 286, 4881, 318, 257, 1748, 326]  # "The capital of France is a city that"


class Cache:
    """Stands in for the cache of transformers, on tensors that the caller owns."""

    def __init__(self, tensors: list[Any], positions: Any) -> None:
        self.tensors, self.positions = tensors, positions

    def update(self, keys: Any, values: Any, layer: int, **_: Any) -> tuple[Any, Any]:
        return (
            self.tensors[2 * layer].index_copy_(2, self.positions, keys),
            self.tensors[2 * layer + 1].index_copy_(2, self.positions, values),
        )


class Step(GPT2LMHeadModel):  # type: ignore[misc]
    def forward(self, tokens: Any, positions: Any, cache: list[Any]) -> Any:
        """Enters the tokens in the cache at their positions, and gives the next token's logits."""
        is_ahead = torch.arange(CONTEXT) > positions[:, None]
        mask = torch.where(is_ahead, torch.finfo(torch.float32).min, 0.0)
        outputs = super().forward(
            tokens[None],
            position_ids=positions[None],
            attention_mask=mask[None, None],
            cache=Cache(cache, positions),
            logits_to_keep=1,
        )
        return outputs.logits[0, 0]


def main(folder: str) -> None:
    model = Step.from_pretrained(MODEL, attn_implementation="eager").eval()
    config = model.config
    shape = 1, config.n_head, CONTEXT, config.n_embd // config.n_head
    cache = [torch.zeros(shape) for _ in range(2 * config.n_layer)]
    inputs = torch.tensor(PROMPT), torch.arange(len(PROMPT)), cache
    export.from_torch(model, inputs, folder, dynamic={"tokens": {0: "n"}, "positions": {0: "n"}})


if __name__ == "__main__":
    main(sys.argv[1])
