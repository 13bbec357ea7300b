"""Heads: token vectors [texts, longest, width] and their mask in, a score per class out.

Padding arrives as zeros. A head's output for a text must not depend on how much of it there is.
"""

import torch
from torch import Tensor, nn

from weibo_mood.errors import InputError
from weibo_mood.stages.models import recurrent_heads
from weibo_mood.stages.models.own_head import own_head
from weibo_mood.stages.models.recurrent_heads import last_token, mean_token


class FirstToken(nn.Module):
    """BERT's own classifier: the [CLS] vector through one tanh layer."""

    reads_first_token_only = True

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.classify = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, classes)
        )

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        return self.classify(hidden[:, 0])


class LastToken(nn.Module):
    """GPT's own classifier: a linear layer on the one token that has seen all the others."""

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        # GPT-2's last layer has a few channels far larger than the rest, which would swamp it.
        self.classify = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(dropout), nn.Linear(width, classes)
        )

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        return self.classify(last_token(hidden, mask))


class MeanToken(FirstToken):
    """For word vectors, where no one token knows of the others."""

    reads_first_token_only = False

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        return self.classify(mean_token(hidden, mask))


class TextCNN(nn.Module):
    """Convolutions over 2, 3 and 4 tokens, each pooled by its maximum."""

    SPANS = (2, 3, 4)
    FILTERS = 128

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv1d(width, self.FILTERS, s) for s in self.SPANS)
        self.classify = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(self.FILTERS * len(self.SPANS), classes)
        )

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        # A window starts at each real token and may run into zeros, however long the batch is.
        channels = nn.functional.pad(hidden, (0, 0, 0, max(self.SPANS) - 1)).transpose(1, 2)
        features = torch.cat(
            [conv(channels)[..., : mask.shape[1]] for conv in self.convolutions], 1
        )
        return self.classify((features.relu() * mask[:, None]).amax(2))


class Pooled(nn.Module):
    """The tokens' maximum and mean, through one hidden layer. The student's head."""

    HIDDEN = 256

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.classify = nn.Sequential(
            nn.Linear(2 * width, self.HIDDEN),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(self.HIDDEN, classes),
        )

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        # Against a floor of zero, padding never wins the maximum.
        highest = hidden.max(1).values.relu()
        return self.classify(torch.cat([highest, hidden.sum(1) / mask.sum(1, keepdim=True)], 1))


HEADS: dict[str, type[nn.Module]] = {
    "first-token": FirstToken,
    "last-token": LastToken,
    "mean-token": MeanToken,
    "textcnn": TextCNN,
    "pooled": Pooled,
    "lstm": recurrent_heads.Lstm,
    "bilstm": recurrent_heads.BiLstm,
    "bilstm2": recurrent_heads.TwoLayerBiLstm,
    "bilstm-attention": recurrent_heads.BiLstmAttention,
    "gru": recurrent_heads.Gru,
    "bigru": recurrent_heads.BiGru,
    "bigru-attention": recurrent_heads.BiGruAttention,
}


def head_class(name: str) -> type[nn.Module]:
    if ":" in name:
        return own_head(name)
    if name not in HEADS:
        raise InputError(
            f"There is no head {name}. Choose from: {', '.join(HEADS)}; or name your own as "
            "module:Class."
        )
    return HEADS[name]


def new_head(name: str, width: int, classes: int, dropout: float) -> nn.Module:
    return head_class(name)(width, classes, dropout)
