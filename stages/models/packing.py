"""Batches of token ids. Layers work on one row of tokens, and pad it only where they must."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

Texts = Sequence[Sequence[int]]

_TOKEN_STEP = 256


@dataclass(frozen=True)
class Packed:
    """Texts of any lengths, end to end."""

    ids: Tensor  # [tokens]
    mask: Tensor  # [texts, longest], true where the padded form holds a token
    slots: Tensor  # [tokens], each token's place in the flattened padded form
    lengths: list[int]

    @classmethod
    def of(cls, texts: Texts, device: torch.device, longest: int | None = None) -> "Packed":
        lengths = [len(text) for text in texts]
        mask = np.arange(longest or max(lengths)) < np.array(lengths)[:, None]
        ids = np.fromiter(chain.from_iterable(texts), np.int64)
        arrays = ids, mask, np.flatnonzero(mask)
        ids_, mask_, slots = (torch.from_numpy(a).to(device, non_blocking=True) for a in arrays)
        return cls(ids_, mask_, slots, lengths)

    @property
    def positions(self) -> Tensor:
        return self.slots % self.mask.shape[1]

    @property
    def attention_mask(self) -> Tensor | None:
        return self.mask[:, None, None, :]

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to [texts, longest, ...], filled with zeros."""
        padded = packed.new_zeros(self.mask.numel(), *packed.shape[1:])
        return padded.index_copy_(0, self.slots, packed).unflatten(0, self.mask.shape)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.slots)

    def first(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to each text's first token."""
        lengths = self.mask.sum(1)
        return packed.index_select(0, lengths.cumsum(0) - lengths)


class Grid:
    """A rectangle of ids, as an ONNX graph takes it. With no mask, every row is full."""

    def __init__(self, ids: Tensor, mask: Tensor | None = None) -> None:
        self._full = mask is None
        self.ids = ids.flatten()
        self.mask = (torch.ones_like(ids) if mask is None else mask).bool()
        self.positions = torch.arange(ids.shape[1]).expand_as(ids).flatten()
        self.attention_mask = None if self._full else self.mask[:, None, None, :]

    def pad(self, packed: Tensor) -> Tensor:
        rows = packed.reshape(*self.mask.shape, *map(int, packed.shape[1:]))
        if self._full:
            return rows
        return rows * self.mask.reshape(*self.mask.shape, *[1] * (packed.ndim - 1))

    def pack(self, padded: Tensor) -> Tensor:
        return padded.reshape(-1, *map(int, padded.shape[2:]))

    def first(self, packed: Tensor) -> Tensor:
        return self.pad(packed)[:, 0]


Batch = Packed | Grid


def with_filler(texts: Texts, most_texts: int, longest: int) -> list[Sequence[int]]:
    """Add dummy texts, so that every batch has the same number and one of a few token counts."""
    fillers = most_texts - len(texts) + math.ceil(_TOKEN_STEP / (longest - 1))
    spare = -(sum(map(len, texts)) + fillers) % _TOKEN_STEP
    return [*texts, *([0] * (1 + (spare + n) // fillers) for n in range(fillers))]
