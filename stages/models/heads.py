"""Heads: token vectors [texts, longest, width] and their mask in, a score per class out.

Padding arrives as zeros. A head's output for a text must not depend on how much of it there is.
"""

import torch
from torch import Tensor, nn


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
    "textcnn": TextCNN,
    "pooled": Pooled,
}


def new_head(name: str, width: int, classes: int, dropout: float) -> nn.Module:
    return HEADS[name](width, classes, dropout)
