"""A lesson is what the loop teaches: texts, their targets, and the loss between the two."""

from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed, Texts
from weibo_mood.stages.training.task import Task

# In a labelled row's target, beside the teacher's opinion of it.
_TRUE_LABEL_SHARE = 0.5


class Lesson(Protocol):
    title: str
    ids: Texts

    def draw(self, rows: NDArray[np.int64]) -> tuple[Texts, Tensor]:
        """These rows as the network reads them, and a row of targets for each."""

    def loss(self, network: Network, batch: Packed, targets: Tensor) -> Tensor:
        """Summed over the texts."""


class Classification:
    """Targets are weights on the classes, so one loss serves labels, teachers and imbalance.

    A row of zeros teaches nothing.
    """

    def __init__(self, network: Network, task: Task) -> None:
        recipe = task.variant.recipe
        self.title = task.variant.name
        targets = torch.eye(task.classes)[task.train.classes]
        shares = targets.mean(0)
        texts, self._softness = task.train.texts, 1.0
        if task.teaching:
            texts, self._softness = task.all_texts, recipe.softness
            taught = torch.from_numpy(task.teaching.probabilities).log()
            taught = (taught / recipe.softness).softmax(1)
            taught[: len(targets)].lerp_(targets, _TRUE_LABEL_SHARE)
            targets = taught
        weights = shares**-recipe.balance
        self._targets = targets * weights / (weights @ shares)
        self.ids: Texts = network.tokens.ids(texts)

    def draw(self, rows: NDArray[np.int64]) -> tuple[Texts, Tensor]:
        return [self.ids[row] for row in rows], self._targets[rows]

    def loss(self, network: Network, batch: Packed, targets: Tensor) -> Tensor:
        return -(targets * (network(batch) / self._softness).log_softmax(1)).sum()
