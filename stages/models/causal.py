"""Fits a causal language model, such as GPT-2, to heads that were made for BERT."""

from typing import Any

import torch
from tokenizers import processors
from torch import nn


def is_causal(model: Any) -> bool:
    """Whether its first token is blind to the second. Configs have no one word for that."""
    with torch.no_grad():
        hidden = model(input_ids=torch.tensor([[5, 6], [5, 7]])).last_hidden_state
    return torch.allclose(hidden[0, 0], hidden[1, 0], rtol=0, atol=1e-6)


def add_boundaries(tokenizer: Any) -> None:
    """Put a token before and after each text, where transformers' tokenizer adds none."""
    end = tokenizer.eos_token_id
    if end is None or tokenizer.num_special_tokens_to_add():
        return
    start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="[START] $A [END]", special_tokens=[("[START]", start), ("[END]", end)]
    )


def use_linear_layers(model: nn.Module) -> None:
    """GPT-2 has linear layers of its own kind, stored transposed, which int8 would pass over."""
    from transformers.pytorch_utils import Conv1D

    for name, layer in list(model.named_modules()):
        if isinstance(layer, Conv1D):
            linear = nn.Linear(*layer.weight.shape, device="meta")
            linear.weight = nn.Parameter(layer.weight.detach().T.contiguous())
            linear.bias = layer.bias
            model.set_submodule(name, linear)
