"""Makes a model's confidence match its accuracy on dev."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_temperature(logits: NDArray[np.float32], classes: NDArray[np.int64]) -> float:
    """The divisor of the logits that makes dev's labels likeliest."""
    rows, width = logits.shape
    # One imagined row of each class keeps a small, perfectly scored dev from implying certainty.
    targets = (np.eye(width)[classes] * rows + 1) / (rows + width)

    def loss(log_temperature: float) -> float:
        return -float((targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
