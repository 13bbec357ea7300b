"""Metrics from confusion matrices. Each works on one matrix or on a stack of them.

Rows are true classes and columns are guesses. The last column counts texts that got no guess.
"""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Scores = NDArray[np.float64]


def confusion(truth: NDArray[np.int64], guesses: NDArray[np.int64], classes: int) -> Counts:
    """A guess of `classes` stands for no guess."""
    cells = np.bincount(truth * (classes + 1) + guesses, minlength=classes * (classes + 1))
    return cells.reshape(classes, classes + 1)


def accuracy(counts: Counts) -> Scores:
    return _ratio(_hits(counts).sum(-1), counts.sum((-2, -1)))


def precision(counts: Counts) -> Scores:
    return _ratio(_hits(counts), counts.sum(-2)[..., :-1])


def recall(counts: Counts) -> Scores:
    return _ratio(_hits(counts), counts.sum(-1))


def f1(counts: Counts) -> Scores:
    return _ratio(2 * _hits(counts), counts.sum(-1) + counts.sum(-2)[..., :-1])


def macro(per_class: Scores, counts: Counts) -> Scores:
    """The mean over the classes that occur in the truth."""
    present = counts.sum(-1) > 0
    return _ratio((per_class * present).sum(-1), present.sum(-1))


def macro_f1(counts: Counts) -> Scores:
    return macro(f1(counts), counts)


def _hits(counts: Counts) -> Counts:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def _ratio(part: NDArray[np.generic], whole: NDArray[np.int64]) -> Scores:
    return np.asarray(part, float) / np.maximum(whole, 1)
