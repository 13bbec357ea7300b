"""The share of each mood, with an interval, corrected for the model's confusions where possible.

A labelled text counts as its label. The others are grouped by the mood that the model gave them,
and each group is divided as the held-out rows of that group were (post-stratification).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtrc, kolmogorov

from weibo_mood.warehouse.report_queries import Row

FEWEST_HELD_OUT = 100
_Z = 1.959964
_DRAWS = 4000
# Four traits are checked, so a truly random sample is turned away at most once in a hundred.
_SUSPICIOUS = 0.01 / 4
_NEGLIGIBLE_DISTANCE = 0.05


@dataclass
class Evidence:
    """What is known of one topic. Arrays follow the order of the model's labels."""

    predicted: np.ndarray  # Texts by the model's mood.
    labelled: np.ndarray  # Labelled texts by their label.
    unlabelled: np.ndarray  # The other texts by the model's mood.
    held_out: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)  # A sample of the unlabelled texts.


@dataclass(frozen=True)
class Shares:
    """`basis` is `corrected` or `labelled`, or says why the model's counts stand as they are:
    `too_few`, `not_random` (in the trait `unlike`) or `mixed` (only some topics allow it)."""

    counts: np.ndarray
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    basis: str
    held_out: int
    agreed: int
    unlike: str | None = None

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def raw(self) -> np.ndarray:
        return self.counts / self.total

    @property
    def corrected(self) -> bool:
        return self.basis in ("corrected", "labelled")

    def uncorrected(self) -> "Shares":
        low, high = wilson(self.counts, self.total)
        return replace(self, estimate=self.raw, low=low, high=high, basis="mixed")


def wilson(count: np.ndarray, total: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a proportion."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * np.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return np.clip(centre - reach, 0, count / total), np.clip(centre + reach, count / total, 1)


def estimate_shares(topics: Sequence[Evidence], labels: Sequence[str]) -> Shares:
    """The shares in these topics together. A topic is corrected only by its own rows."""
    counts = np.sum([topic.predicted for topic in topics], axis=0)
    total = counts.sum()
    rows = [row for topic in topics for row in topic.held_out]
    checked = len(rows), sum(row["mood"] == row["label"] for row in rows)
    if not any(topic.unlabelled.any() for topic in topics):
        known = np.sum([topic.labelled for topic in topics], axis=0)
        return Shares(counts, known / total, *wilson(known, total), "labelled", *checked)

    obstacles = [_obstacle(topic, labels) for topic in topics]
    if found := [obstacle for obstacle in obstacles if obstacle]:
        basis, unlike = found[0] if len(topics) == 1 or not rows else ("mixed", None)
        return Shares(counts, counts / total, *wilson(counts, total), basis, *checked, unlike)

    random = np.random.default_rng(0)
    means, draws = zip(*(_corrected(topic, labels, random) for topic in topics), strict=True)
    estimate, drawn = np.sum(means, axis=0) / total, np.sum(draws, axis=0)
    low, high = np.quantile(drawn / drawn.sum(axis=1, keepdims=True), [0.025, 0.975], axis=0)
    bounds = np.minimum(low, estimate), np.maximum(high, estimate)
    return Shares(counts, estimate, *bounds, "corrected", *checked)


def _corrected(
    topic: Evidence, labels: Sequence[str], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The expected number of texts in each mood, and draws from its posterior."""
    size = len(labels)
    confusion = np.zeros((size, size))
    for row in topic.held_out:
        confusion[labels.index(row["mood"]), labels.index(row["label"])] += 1
    # Each group starts with one imagined row, so that an unseen mistake is not taken as impossible.
    prior = np.eye(size) / 2 + 1 / (2 * size)
    expected = confusion + prior
    mean = topic.labelled + topic.unlabelled @ (expected / expected.sum(axis=1, keepdims=True))
    draws = random.gamma(topic.labelled - confusion.sum(axis=0), size=(_DRAWS, size))
    for texts, seen, imagined in zip(topic.unlabelled, confusion, prior, strict=True):
        # A held-out row counts for itself and for its group, with one random weight for both.
        weights = random.gamma(seen, size=(_DRAWS, size))
        mix = weights + random.gamma(2 * imagined, size=(_DRAWS, size))
        draws += weights + random.gamma(texts, size=(_DRAWS, 1)) * mix / mix.sum(1, keepdims=True)
    return mean, draws


def _obstacle(topic: Evidence, labels: Sequence[str]) -> tuple[str, str | None] | None:
    if not topic.unlabelled.any():
        return None
    if len(topic.held_out) < FEWEST_HELD_OUT:
        return "too_few", None
    # Nothing records how rows were chosen for labelling. But the usual other ways (the least sure,
    # the first days, the most liked, one mood) each leave a mark.
    for trait in ("confidence", "time", "likes"):
        if _differ(*(_values(rows, trait) for rows in (topic.held_out, topic.others))):
            return "not_random", trait
    moods = [[row["mood"] for row in rows] for rows in (topic.held_out, topic.others)]
    if _mixes_differ(np.array([[side.count(label) for label in labels] for side in moods])):
        return "not_random", "mood"
    return None


def _values(rows: list[Row], trait: str) -> np.ndarray:
    return np.sort([-1 if row[trait] is None else row[trait] for row in rows])


def _differ(first: np.ndarray, second: np.ndarray) -> bool:
    """The Kolmogorov-Smirnov test of two sorted samples."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(side, points, side="right") / len(side) for side in (first, second)]
    distance = np.abs(below[0] - below[1]).max()
    chance = kolmogorov(distance * np.sqrt(len(first) * len(second) / len(points)))
    return distance > _NEGLIGIBLE_DISTANCE and chance < _SUSPICIOUS


def _mixes_differ(table: np.ndarray) -> bool:
    """Pearson's test of two rows of counts."""
    table = table[:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chance = chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum())
    first, second = table / table.sum(axis=1, keepdims=True)
    return np.abs(first - second).sum() / 2 > _NEGLIGIBLE_DISTANCE and chance < _SUSPICIOUS
