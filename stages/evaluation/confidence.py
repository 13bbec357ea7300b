"""Whether a model's confidence means what it says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BINS = 15
_THRESHOLDS = (0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def measure_confidence(
    truth: Sequence[str], guesses: Sequence[str | None], probabilities: NDArray[np.float32]
) -> dict[str, Any]:
    """The expected calibration error, and what each `--min-confidence` would leave answered."""
    confidence = probabilities.max(1)
    read = ~np.isnan(confidence)
    if not read.any():
        return {}
    right = (np.array(truth, object) == np.array(guesses, object))[read]
    confidence = confidence[read]
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, confidence - right)
    coverage = [
        {
            "min_confidence": threshold,
            "coverage": float(sure.sum() / len(truth)),
            "accuracy": float(right[sure].mean()),
        }
        for threshold in _THRESHOLDS
        if (sure := confidence >= threshold).any()
    ]
    return {"calibration_error": float(np.abs(gaps).sum() / len(right)), "coverage": coverage}
