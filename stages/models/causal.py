"""Fits a causal language model, such as GPT-2, to heads that were made for BERT."""

from typing import Any

import torch
from tokenizers import processors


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
