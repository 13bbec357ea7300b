"""Recurrent layers over padded texts."""

import torch
from torch import Tensor, nn


class Recurrent(nn.Module):
    """One LSTM or GRU layer, in one direction or both. Padding comes out as zeros.

    The backward half reads each text reversed within its own length, so padding never reaches it.
    Unlike torch's packed sequences, that keeps the fused kernels, CUDA graphs and ONNX.
    """

    def __init__(self, cell: type[nn.LSTM | nn.GRU], width: int, size: int, both: bool) -> None:
        super().__init__()
        self.forwards = cell(width, size, batch_first=True)
        self.backwards = cell(width, size, batch_first=True) if both else None
        self.width = size * (2 if both else 1)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        states = self.forwards(hidden)[0]
        if self.backwards is not None:
            backwards = self.backwards(reverse(hidden, mask))[0]
            states = torch.cat([states, reverse(backwards, mask)], 2)
        return states * mask[..., None]


def recur(layer: nn.Module, hidden: Tensor, mask: Tensor) -> Tensor:
    """A CPU gains from bf16 here. A GPU's autocast may give cuDNN fp16, where gradients vanish."""
    if hidden.device.type == "cpu":
        return layer(hidden, mask)
    with torch.autocast(hidden.device.type, enabled=False):
        return layer(hidden.float(), mask)


def reverse(hidden: Tensor, mask: Tensor) -> Tensor:
    """Each text's tokens in reverse order, with the padding still after them."""
    places = torch.arange(mask.shape[1], device=mask.device)
    starts = torch.arange(mask.shape[0], device=mask.device)[:, None] * mask.shape[1]
    order = starts + torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)
    return hidden.flatten(0, 1).index_select(0, order.flatten()).reshape(hidden.shape)
