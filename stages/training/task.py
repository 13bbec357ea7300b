"""What a training method is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weibo_mood.stages.evaluation.counts import confusion, macro_f1
from weibo_mood.stages.models.saved import Classifier
from weibo_mood.stages.models.variants import Variant


@dataclass(frozen=True)
class Encoded:
    texts: list[str]  # Cleaned and cut.
    classes: NDArray[np.int64]


@dataclass(frozen=True)
class Task:
    variant: Variant
    classes: int
    train: Encoded
    dev: Encoded

    def dev_macro_f1(self, logits: NDArray[np.float32]) -> float:
        return float(macro_f1(confusion(self.dev.classes, logits.argmax(1), self.classes)))


@dataclass(frozen=True)
class Fitted:
    classifier: Classifier
    dev_logits: NDArray[np.float32]
    history: dict[str, Any]
