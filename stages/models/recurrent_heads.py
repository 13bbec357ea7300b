"""Heads that read the tokens in order, with an LSTM or a GRU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from weibo_mood.stages.models.recurrent import Recurrent, recur

_SIZE = 128  # Of each direction's state.


class _RecurrentHead(nn.Module):
    """Classifies each direction's last state."""

    CELL: type[nn.LSTM | nn.GRU] = nn.LSTM
    BOTH = True
    LAYERS = 1

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        states = _SIZE * (2 if self.BOTH else 1)
        widths = [width, *[states] * (self.LAYERS - 1)]
        self.layers = nn.ModuleList(Recurrent(self.CELL, w, _SIZE, self.BOTH) for w in widths)
        self.pool = self.new_pool(states)
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(states, classes))

    def new_pool(self, width: int) -> nn.Module:
        return _LastStates()

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            hidden = recur(layer, hidden, mask)
        return self.classify(self.pool(hidden, mask))


class Lstm(_RecurrentHead):
    BOTH = False


class BiLstm(_RecurrentHead):
    pass


class TwoLayerBiLstm(_RecurrentHead):
    LAYERS = 2


class Gru(_RecurrentHead):
    CELL, BOTH = nn.GRU, False


class BiGru(_RecurrentHead):
    CELL = nn.GRU


class BiGruAttention(BiGru):
    def new_pool(self, width: int) -> nn.Module:
        return _WeightedMean(width)


class BiLstmAttention(BiLstm):
    def new_pool(self, width: int) -> nn.Module:
        return _MeanOfSelfAttention(width)


def last_token(hidden: Tensor, mask: Tensor) -> Tensor:
    is_last = torch.arange(mask.shape[1], device=mask.device) == mask.sum(1, keepdim=True) - 1
    return (hidden * is_last[..., None]).sum(1)


def mean_token(hidden: Tensor, mask: Tensor) -> Tensor:
    return (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class _LastStates(nn.Module):
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        forwards = last_token(states[..., :_SIZE], mask)
        if states.shape[2] == _SIZE:
            return forwards
        return torch.cat([forwards, states[:, 0, _SIZE:]], 1)


class _WeightedMean(nn.Module):
    """Additive attention: one learnt question is put to every state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, False))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        weights = self.score(states).masked_fill(~mask[..., None], -torch.inf).softmax(1)
        return (states * weights).sum(1)


class _MeanOfSelfAttention(nn.Module):
    """Added to its input and normalised, as in a Transformer.

    Without that its output starts small, and LAMB grows a tensor by under 1% a step.
    """

    HEADS = 8

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_size = width // self.HEADS
        self.query_key_value = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        projected = self.query_key_value(states).reshape(*mask.shape, 3, self.HEADS, self.head_size)
        query, key, value = (part.transpose(1, 2) for part in projected.unbind(2))
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return mean_token(self.norm(states + self.out(attended.transpose(1, 2).flatten(2))), mask)
