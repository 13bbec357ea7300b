"""BERT over packed tokens. It gives transformers' outputs, and spends no work on padding."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from weibo_mood.stages.models.dropout import Dropout
from weibo_mood.stages.models.packing import Batch, Packed

# Our parameter names, and transformers' names for the same weights.
_EMBEDDING_NAMES = {
    "words": "word_embeddings",
    "positions": "position_embeddings",
    "segments": "token_type_embeddings",
    "norm": "LayerNorm",
}
_LAYER_NAMES = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "norm": ["output.LayerNorm"],
}


def is_plain_bert(config: Mapping[str, Any]) -> bool:
    return (
        config["model_type"] == "bert"
        and config["hidden_act"] == "gelu"
        and not config.get("is_decoder")
    )


class PackedBert(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.width = width = config["hidden_size"]
        self.words = _blank_embedding(config["vocab_size"], width)
        self.positions = _blank_embedding(config["max_position_embeddings"], width)
        self.segments = _blank_embedding(config["type_vocab_size"], width)
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = Dropout(config["hidden_dropout_prob"])
        self.layers = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))

    def take_weights(self, stock: Mapping[str, Tensor]) -> None:
        """Adopt the state of transformers' BertModel."""
        state = {}
        for name in self.state_dict():
            *path, module, kind = name.split(".")
            if path:
                prefix = f"encoder.layer.{path[1]}"
                parts = [stock[f"{prefix}.{theirs}.{kind}"] for theirs in _LAYER_NAMES[module]]
            else:
                parts = [stock[f"embeddings.{_EMBEDDING_NAMES[module]}.{kind}"]]
            state[name] = torch.cat(parts)
        self.load_state_dict(state, assign=True)

    def forward(self, batch: Batch, first_only: bool = False) -> Tensor:
        """With `first_only`, the output is one token, which spares most of the top layer."""
        hidden = self.words(batch.ids) + self.positions(batch.positions) + self.segments.weight[0]
        hidden = self.dropout(self.norm(hidden))
        for layer in self.layers:
            hidden = layer(hidden, batch, first_only and layer is self.layers[-1])
        return hidden[:, None] if first_only else batch.pad(hidden)


class _Layer(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.head_size = width // self.heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.expand = nn.Linear(width, inner)
        self.contract = nn.Linear(inner, width)
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = Dropout(config["hidden_dropout_prob"])

    def forward(self, hidden: Tensor, batch: Batch, first_only: bool) -> Tensor:
        projected = self.query_key_value(hidden).reshape(-1, 3, self.heads, self.head_size)
        if isinstance(batch, Packed) and hidden.device.type == "cpu":
            attended = attend_text_by_text(projected, batch).flatten(1)
        else:
            attended = attend_padded(projected, batch).flatten(1)
        if first_only:
            hidden, attended = batch.first(hidden), batch.first(attended)
        hidden = self.attention_norm(hidden + self.dropout(self.attention_out(attended)))
        transformed = self.contract(functional.gelu(self.expand(hidden)))
        return self.norm(hidden + self.dropout(transformed))


# Neither form drops attention weights: that would rule out the CPU's fused kernel.
def attend_text_by_text(projected: Tensor, batch: Packed) -> Tensor:
    """[tokens, 3, heads, size] to [tokens, heads, size]. For a CPU, where calls are cheap."""
    # At these sizes the fp32 kernel's backward pass is three times as fast as the bf16 one's.
    with torch.autocast("cpu", enabled=False):
        # Parted before the split, so that the gradients are joined as plain rows.
        parts = (part.float().split(batch.lengths) for part in projected.flatten(2).unbind(1))
        shape = (1, -1, *projected.shape[2:])
        texts = ([part.view(shape) for part in text] for text in zip(*parts, strict=True))
        return torch.cat([_attend(text, None).squeeze(0) for text in texts])


def attend_padded(projected: Tensor, batch: Batch) -> Tensor:
    """The same in one call, for an accelerator or a compiled graph."""
    return batch.pack(_attend(batch.pad(projected).unbind(2), batch.attention_mask))


def _attend(parts: Sequence[Tensor], mask: Tensor | None) -> Tensor:
    query, key, value = (part.transpose(1, 2) for part in parts)
    return functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2)


def _blank_embedding(rows: int, width: int) -> nn.Embedding:
    # Weights always come from a checkpoint, so a random start would be wasted time.
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)
