"""Word2Vec as an encoder: a vector for each word, whatever stands around it."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from weibo_mood.stages.models.dropout import Dropout
from weibo_mood.stages.models.packing import Batch


class WordVectors(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.width = config["hidden_size"]
        self.words = nn.Embedding(config["vocab_size"], self.width)
        self.dropout = Dropout(config["dropout"])

    def forward(self, batch: Batch) -> Tensor:
        return batch.pad(self.dropout(self.words(batch.ids)))
