"""Encoders: a Batch in, one vector per token out, as [texts, longest, width] with zero padding."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from weibo_mood.errors import InputError
from weibo_mood.stages.models.bert import PackedBert, is_plain_bert
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.packing import Batch
from weibo_mood.stages.text.truncate import head_size


class StockEncoder(nn.Module):
    """Any other architecture that transformers loads, run on padded batches."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.width = model.config.hidden_size

    def forward(self, batch: Batch) -> Tensor:
        ids = batch.pad(batch.ids).masked_fill(~batch.mask, self.model.config.pad_token_id or 0)
        hidden = self.model(input_ids=ids, attention_mask=batch.mask.long()).last_hidden_state
        return hidden * batch.mask[..., None]


Encoder = PackedBert | StockEncoder


@dataclass(frozen=True)
class Pretrained:
    encoder: Encoder
    config: dict[str, Any]
    tokenizer: Tokenizer


def load_pretrained(name: str) -> Pretrained:
    """Load a hub name or folder as its config says, whatever its name suggests."""
    folder = locate(name)
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model = AutoModel.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"transformers can't load the encoder {name}: {error} Name another with --encoder."
        ) from error
    # Without a vocabulary file transformers makes a tokenizer that reads all text as [UNK].
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no vocabulary. Add its tokenizer.json or vocab.txt.")
    config = json.loads(model.config.to_json_string(use_diff=False))
    config.pop("_name_or_path", None)
    encoder = blank_encoder(config) if is_plain_bert(config) else StockEncoder(model)
    if isinstance(encoder, PackedBert):
        encoder.take_weights(model.state_dict())
    return Pretrained(encoder, config, tokenizer.backend_tokenizer)


def blank_encoder(config: Mapping[str, Any]) -> Encoder:
    """An encoder that awaits its weights. Plain BERT needs no import of transformers."""
    if is_plain_bert(config):
        with torch.device("meta"):
            return PackedBert(config)
    from transformers import AutoConfig, AutoModel

    return StockEncoder(AutoModel.from_config(AutoConfig.for_model(**config), dtype=torch.float32))


def longest_input(config: Mapping[str, Any]) -> int | None:
    """How many tokens the encoder has positions for, where it has a limit."""
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    # RoBERTa and its kin spend their first two positions on padding.
    return positions - 2 if positions and "roberta" in config["model_type"] else positions


def token_ids(tokenizer: Tokenizer, texts: Sequence[str], budget: int) -> list[list[int]]:
    """Word pieces can exceed the text stage's count, so head and tail are kept here too."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
    head = head_size(budget)
    return [
        ids if len(ids := encoded.ids) <= budget else ids[:head] + ids[head - budget :]
        for encoded in tokenizer.encode_batch_fast(list(texts))
    ]
