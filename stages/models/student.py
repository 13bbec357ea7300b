"""The student: a small encoder of characters and character pairs, which learns from a teacher."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from weibo_mood.stages.models.dropout import Dropout
from weibo_mood.stages.models.packing import Batch
from weibo_mood.stages.models.recurrent import Recurrent, recur

MODEL_TYPE = "weibo-mood-student"


class Student(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        vocabulary, rows = config["vocab_size"], config["pair_rows"]
        self.words = nn.Embedding(vocabulary, config["word_width"])
        self.pairs = nn.Embedding(rows, config["pair_width"])
        nn.init.zeros_(self.pairs.weight)  # So that a pair never seen says nothing.
        # A pair's row is the sum of two drawn numbers: too small for any runtime to overflow.
        self.left: Tensor
        self.right: Tensor
        for side in ("left", "right"):
            self.register_buffer(side, torch.randint(rows, (vocabulary,), dtype=torch.int32))
        self.dropout = Dropout(config["dropout"])
        width = config["channels"]
        self.mix = nn.Linear(3 * config["word_width"] + 2 * config["pair_width"], width)
        self.context = Recurrent(nn.LSTM, width, config["memory"], both=True)
        self.width = width + 2 * config["memory"]

    def forward(self, batch: Batch) -> Tensor:
        ids, mask = batch.pad(batch.ids), batch.mask[..., None]
        before = _shifted(self.left[ids][..., None], 1)[..., 0]
        rows = (before + self.right[ids]) % len(self.pairs.weight)
        words, pairs = (self.dropout(x) * mask for x in (self.words(ids), self.pairs(rows)))
        window = [_shifted(words, 1), words, _shifted(words, -1), pairs, _shifted(pairs, -1)]
        hidden = self.mix(torch.cat(window, 2)).relu() * mask
        return torch.cat([hidden, recur(self.context, hidden, batch.mask)], 2)


def _shifted(values: Tensor, steps: int) -> Tensor:
    """[texts, longest, width], moved along each text, with zeros coming in."""
    if steps > 0:
        return functional.pad(values, (0, 0, steps, 0))[:, :-steps]
    return functional.pad(values, (0, 0, 0, -steps))[:, -steps:]
