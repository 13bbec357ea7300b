"""Encoders: a Batch in, one vector per token out, as [texts, longest, width] with zero padding."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from weibo_mood.errors import InputError
from weibo_mood.stages.models import causal, elmo, student, word_vectors
from weibo_mood.stages.models.bert import PackedBert, is_plain_bert
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.packing import Batch
from weibo_mood.stages.models.recurrent_heads import last_token
from weibo_mood.stages.models.row_layers import use_row_layers
from weibo_mood.stages.models.variants import ELMO, MODEL_TYPES, WORD2VEC


class StockEncoder(nn.Module):
    """Any other architecture that transformers loads, run on padded batches.

    A causal model's first token has seen nothing, so its place goes to the last token's vector:
    as under BERT, the first vector then speaks for the text.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.width = model.config.hidden_size
        self._causal = getattr(model.config, "reads_causally", False)
        use_row_layers(model, transposed_too=self._causal)

    def forward(self, batch: Batch) -> Tensor:
        ids = batch.pad(batch.ids).masked_fill(~batch.mask, self.model.config.pad_token_id or 0)
        hidden = self.model(input_ids=ids, attention_mask=batch.mask.long()).last_hidden_state
        if self._causal:
            hidden = torch.cat([last_token(hidden, batch.mask)[:, None], hidden[:, 1:]], 1)
        return hidden * batch.mask[..., None]


# Architectures of our own, by the `model_type` in their config.
_OWN: dict[str, type[nn.Module]] = {
    student.MODEL_TYPE: student.Student,
    MODEL_TYPES[ELMO]: elmo.Elmo,
    MODEL_TYPES[WORD2VEC]: word_vectors.WordVectors,
}


@dataclass(frozen=True)
class Pretrained:
    encoder: Any  # A module that has a `width`.
    config: dict[str, Any]
    tokenizer: Tokenizer
    # The keys of the texts that it has learnt from, where they are known.
    learnt_keys: list[int] = field(default_factory=list)
    # A trained head's weights, for a head of the same kind to start from.
    head_state: dict[str, Tensor] = field(default_factory=dict)
    # How long it took to pre-train, where that was done on the task's own text.
    seconds: float = 0


def load_pretrained(name: str, depth: int | None = None) -> Pretrained:
    """Load a hub name or folder as its config says, or only its lowest `depth` layers."""
    folder = locate(name)
    from transformers import AutoConfig, AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        settings = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if depth and depth > settings.num_hidden_layers:
            raise InputError(
                f"{name} has {settings.num_hidden_layers} layers. Lower depth to that."
            )
        if depth:
            settings.num_hidden_layers = depth
        model = AutoModel.from_pretrained(
            folder, config=settings, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if not is_plain_bert(settings.to_dict()) and causal.is_causal(model):
            model.config.update({"reads_causally": True, "use_cache": False})
            causal.add_boundaries(tokenizer)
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


def blank_encoder(config: Mapping[str, Any]) -> nn.Module:
    """An encoder that awaits its weights. Plain BERT needs no import of transformers."""
    if config["model_type"] in _OWN:
        return _OWN[config["model_type"]](config)
    if is_plain_bert(config):
        with torch.device("meta"):
            return PackedBert(config)
    from transformers import AutoConfig, AutoModel

    return StockEncoder(AutoModel.from_config(AutoConfig.for_model(**config), dtype=torch.float32))
