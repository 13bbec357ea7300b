"""ELMo: a forward and a backward language model, read through a learnt mix of their layers."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from weibo_mood.stages.models.dropout import Dropout
from weibo_mood.stages.models.packing import Batch
from weibo_mood.stages.models.recurrent import Recurrent, recur, reverse


class Elmo(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        size, depth = config["hidden_size"], config["num_hidden_layers"]
        self.width = 2 * size
        self.words = nn.Embedding(config["vocab_size"], size)
        nn.init.normal_(self.words.weight, std=0.3)
        # Two separate stacks: in a stacked BiLSTM, a token would see what it is to predict.
        self.forwards, self.backwards = (
            nn.ModuleList(Recurrent(nn.LSTM, size, size, both=False) for _ in range(depth))
            for _ in range(2)
        )
        self.dropout = Dropout(config["dropout"])
        self.layer_mix = _LayerMix(depth + 1, self.width)

    def forward(self, batch: Batch) -> Tensor:
        return self.dropout(self.layer_mix(self.layers(batch))) * batch.mask[..., None]

    def layers(self, batch: Batch) -> list[Tensor]:
        """From the embeddings up. In each, the first half has read up to its token, and the second
        half has read back to it."""
        words, mask = batch.pad(self.words(batch.ids)), batch.mask
        ahead = self._read(self.forwards, words, mask)
        back = self._read(self.backwards, reverse(words, mask), mask)
        return [torch.cat([a, reverse(b, mask)], 2) for a, b in zip(ahead, back, strict=True)]

    def _read(self, stack: nn.ModuleList, words: Tensor, mask: Tensor) -> list[Tensor]:
        layers = [words]
        for lstm in stack:
            states = recur(lstm, self.dropout(layers[-1]), mask)
            layers.append(states if len(layers) == 1 else states + layers[-1])
        return layers


class _LayerMix(nn.Module):
    def __init__(self, layers: int, width: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(1))
        self._width = width

    def forward(self, layers: list[Tensor]) -> Tensor:
        weights = self.scale * self.shares.softmax(0)
        return (
            functional.layer_norm(torch.stack(layers), [self._width]) * weights[:, None, None, None]
        ).sum(0)
