"""Gains with their intervals, Holm's correction, and the verdict on a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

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

    Another seed or fold can move a score as far as other test rows can, so the variance between
    them is added to the bootstrap's.
    """
    usable = (~np.isnan(differences[:, :, 0])).any(0)
    if not usable.any():
        return None
    by_repeat = 100 * np.nanmean(differences[:, usable], axis=0)
    repeats, points = len(by_repeat), float(by_repeat[:, 0].mean())
    of_repeats = by_repeat[:, 0].var(ddof=1) / repeats if repeats > 1 else 0
    variance = by_repeat[:, 1:].mean(0).var() + of_repeats
    if not variance:
        return Gain(points, points, points, float(not points), repeats)
    # Welch and Satterthwaite's degrees of freedom: a few seeds tell their own variance poorly.
    freedom = (repeats - 1) * (variance / of_repeats) ** 2 if of_repeats else np.inf
    reach = float(stats.t.ppf(0.975, freedom) * variance**0.5)
    p = float(2 * stats.t.sf(abs(points) / variance**0.5, freedom))
    return Gain(points, points - reach, points + reach, p, repeats)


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
