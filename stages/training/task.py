"""What a training method is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weibo_mood.stages.evaluation.counts import confusion, macro_f1
from weibo_mood.stages.models.saved import Trained
from weibo_mood.stages.models.variants import Variant


@dataclass(frozen=True)
class Encoded:
    texts: list[str]  # Cleaned and cut.
    classes: NDArray[np.int64]


@dataclass(frozen=True)
class Teaching:
    folder: Path  # The teacher's.
    probabilities: NDArray[np.float32]  # For the train texts, then the unlabelled ones.


@dataclass(frozen=True)
class Task:
    variant: Variant
    labels: list[str]
    train: Encoded
    dev: Encoded
    unlabelled: list[str] = field(default_factory=list)  # Cleaned and cut.
    teaching: Teaching | None = None

    @property
    def classes(self) -> int:
        return len(self.labels)

    @property
    def all_texts(self) -> list[str]:
        """All that may be learnt from."""
        return self.train.texts + self.unlabelled

    def dev_macro_f1(self, logits: NDArray[np.float32]) -> float:
        return float(macro_f1(confusion(self.dev.classes, logits.argmax(1), self.classes)))


@dataclass(frozen=True)
class Fitted:
    classifier: Trained
    dev_logits: NDArray[np.float32]
    history: dict[str, Any]
    # The keys of the texts that its encoder or its members had learnt from.
    inherited_keys: Sequence[int] = ()
