"""A batch as one row of tokens with no padding, and its padded form for layers that need one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # [tokens]
    mask: Tensor  # [texts, longest], true where the padded form holds a token
    slots: Tensor  # [tokens], each token's place in the flattened padded form
    lengths: list[int]

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], device: torch.device) -> "Batch":
        lengths = [len(text) for text in texts]
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        slots = mask.flatten().nonzero().flatten()
        ids = torch.tensor(list(chain.from_iterable(texts)))
        return cls(ids.to(device), mask.to(device), slots.to(device), lengths)

    @property
    def positions(self) -> Tensor:
        return self.slots % self.mask.shape[1]

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to [texts, longest, ...], filled with zeros."""
        padded = packed.new_zeros(self.mask.numel(), *packed.shape[1:])
        return padded.index_copy(0, self.slots, packed).unflatten(0, self.mask.shape)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.slots)
