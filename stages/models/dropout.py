"""Dropout that is quick on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU torch draws one random number per element; this gets four from each draw."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p) or values.device.type != "cpu":
            return super().forward(values)
        draws = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: values.numel()].view_as(values)
        kept = (uniform >= round(self.p * 2**16) - 2**15).to(values.dtype)
        return (values * kept).div_(1 - self.p)
