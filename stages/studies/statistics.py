"""Gains with their intervals, Holm's correction, and the verdict on a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weibo_mood.stages.evaluation.counts import Scores

RESAMPLES = 4000
CONFIRMED, NOT_CONFIRMED, UNDECIDED = "confirmed", "not confirmed", "undecided at this scale"


@dataclass(frozen=True)
class Gain:
    """In points, with a 95% interval and a two-sided p."""

    points: float
    low: float
    high: float
    p: float
    repeats: int


def paired_gain(differences: Scores) -> Gain | None:
    """`differences` is [pairs of rows, repeats, observed then resampled]; NaN if a run is missing.

    Each resample of the test rows also draws the seeds or folds anew, as another seed can move a
    score as far as other rows can.
    """
    finished = ~np.isnan(differences[:, :, 0])
    usable = finished.any(0)
    if not usable.any():
        return None
    by_repeat = 100 * np.nanmean(differences[:, usable], axis=0)
    repeats, resamples = by_repeat.shape[0], by_repeat.shape[1] - 1
    # Drawing all n of n would understate the variance of their mean; n - 1 gives it unbiased.
    drawn = np.random.default_rng(0).integers(repeats, size=(max(1, repeats - 1), resamples))
    gains = np.take_along_axis(by_repeat[:, 1:], drawn, axis=0).mean(0)
    low, high = np.percentile(gains, [2.5, 97.5])
    tail = min((gains <= 0).sum(), (gains >= 0).sum())
    p = min(1.0, 2 * (tail + 1) / (resamples + 1))
    return Gain(float(by_repeat[:, 0].mean()), float(low), float(high), float(p), repeats)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted.tolist()


def verdict(gain: Gain, claimed: float) -> tuple[str, str]:
    """The verdict on a claim to be ahead, by at least `claimed` points, and why."""
    if gain.high <= 0:
        return NOT_CONFIRMED, "it is behind" if gain.high < 0 else "it is not ahead"
    if gain.high < claimed:
        ahead = "it is ahead, but " if gain.low > 0 else ""
        return NOT_CONFIRMED, f"{ahead}the interval lies below the claimed gain"
    if gain.low <= 0:
        return UNDECIDED, "the interval holds both no gain and the claimed one"
    if gain.points < claimed:
        return UNDECIDED, "it is ahead, by less than claimed, but the interval reaches the claim"
    return CONFIRMED, "it is ahead by as much as claimed" if claimed else "it is ahead"
