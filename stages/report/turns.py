"""Turning points: where the mix of moods changes by more than its everyday wobble explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, fdtri, xlogy

SMALLEST_SHIFT = 0.05
MOST_TURNS = 5
_FALSE_ALARM = 0.01
_FEWEST_PAIRS = 5


@dataclass(frozen=True)
class Turn:
    """Rows `start:at` are the steady stretch before it, and rows `at:end` the one after."""

    start: int
    at: int
    end: int
    before: np.ndarray
    after: np.ndarray

    @property
    def shift(self) -> np.ndarray:
        return self.after - self.before

    @property
    def rising(self) -> int:
        return int(self.shift.argmax())

    @property
    def falling(self) -> int:
        return int(self.shift.argmin())


def find_turns(counts: np.ndarray) -> list[Turn]:
    """`counts` has a row for each hour or day, and a column for each mood."""
    filled = np.flatnonzero(counts.any(axis=1))
    seen = counts[filled][:, counts.any(axis=0)].astype(float)
    if min(seen.shape) < 2:
        return []
    wobble = _wobble(seen)
    weighed = _discounted(seen, wobble)
    periods, freedom = seen.shape[0], seen.shape[1] - 1
    chance = _FALSE_ALARM / periods
    if wobble:  # It is itself an estimate, from a median, so ask for more.
        penalty = freedom * fdtri(freedom, freedom * (periods - 1), 1 - chance)
    else:
        penalty = chdtri(freedom, chance)
    cuts = _without_minor(_best_cuts(weighed, penalty), seen, weighed)
    edges = [int(filled[0]), *(int(filled[cut]) for cut in cuts[1:-1]), int(filled[-1]) + 1]
    return [
        Turn(start, at, end, _mix(counts[start:at]), _mix(counts[at:end]))
        for start, at, end in zip(edges, edges[1:], edges[2:], strict=False)
    ]


def _mix(counts: np.ndarray) -> np.ndarray:
    return counts.sum(axis=0) / counts.sum()


def _deviance(counts: np.ndarray) -> np.ndarray:
    """How badly one mix fits each row's texts: minus twice the multinomial log-likelihood."""
    totals = counts.sum(axis=-1)
    return 2 * (xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1))


def _discounted(counts: np.ndarray, wobble: float) -> np.ndarray:
    """Texts of one day echo each other, so they are worth fewer independent ones."""
    return counts / (1 + (counts.sum(axis=1, keepdims=True) - 1) * wobble)


def _wobble(counts: np.ndarray) -> float:
    """The least correlation within a period that makes typical neighbours look alike."""
    if len(counts) <= _FEWEST_PAIRS:
        return 0.0
    typical = chdtri(counts.shape[1] - 1, 0.5)
    for wobble in [0.0, *np.geomspace(1e-6, 0.2, 120)]:
        rows = _discounted(counts, wobble)
        apart = _deviance(rows[1:] + rows[:-1]) - _deviance(rows[1:]) - _deviance(rows[:-1])
        if np.median(apart) <= typical:
            break
    return float(wobble)


def _best_cuts(counts: np.ndarray, penalty: float) -> list[int]:
    """The edges of the stretches that fit best when each costs `penalty` (optimal partitioning)."""
    running = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    best, previous = np.zeros(len(running)), np.zeros(len(running), int)
    for end in range(1, len(running)):
        costs = best[:end] + _deviance(running[end] - running[:end]) + penalty
        previous[end], best[end] = costs.argmin(), costs.min()
    cuts = [len(counts)]
    while cuts[0]:
        cuts.insert(0, int(previous[cuts[0]]))
    return cuts


def _without_minor(cuts: list[int], counts: np.ndarray, weighed: np.ndarray) -> list[int]:
    """Merge stretches until the changes left are few, and large enough to matter."""
    while len(cuts) > 2:
        sizes = np.add.reduceat(counts, cuts[:-1])
        shifts = np.abs(np.diff(sizes / sizes.sum(axis=1, keepdims=True), axis=0)).max(axis=1)
        parts = np.add.reduceat(weighed, cuts[:-1])
        gains = _deviance(parts[1:] + parts[:-1]) - _deviance(parts[1:]) - _deviance(parts[:-1])
        if shifts.min() < SMALLEST_SHIFT:
            del cuts[1 + shifts.argmin()]
        elif len(gains) > MOST_TURNS:
            del cuts[1 + gains.argmin()]
        else:
            break
    return cuts
