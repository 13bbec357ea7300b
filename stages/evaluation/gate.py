"""Whether a challenger replaces the champion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from weibo_mood.settings import Gate
from weibo_mood.stages.evaluation import counts
from weibo_mood.stages.evaluation.metrics import class_numbers
from weibo_mood.stages.evaluation.resampling import paired_confusions

_RESAMPLES = 2000
# With fewer rows than this, one class's score is too noisy to call a collapse.
_ROWS_TO_JUDGE_A_CLASS = 10
_ROWS_TO_CALL_IT_GUESSING = 100


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str


def collapse(scores: dict[str, Any]) -> str | None:
    """Why a model is useless whatever it is compared with, if it is."""
    confusion = scores["dev"]["confusion"]
    guessed = np.flatnonzero(np.sum(confusion["counts"], axis=0))
    if len(guessed) == 1 and len(scores["dev"]["per_class"]) > 1:
        return f"it answers {confusion['labels'][guessed[0]]} for every dev text"
    return None


def judge_first(scores: dict[str, Any]) -> Verdict:
    """With no champion to beat, a model need only be better than guessing."""
    for split in ("dev", "test"):
        matrix = np.pad(scores[split]["confusion"]["counts"], ((0, 0), (0, 1)))
        if matrix.sum() < _ROWS_TO_CALL_IT_GUESSING or _beats_chance(matrix, sigmas=2):
            return Verdict(True, "it is the best on dev, and there was no champion")
    return Verdict(False, "it is no better than guessing; check the labels")


def judge(
    truth: Sequence[str],
    challenger: Sequence[str | None],
    champion: Sequence[str | None],
    speed_ratio: float,
    rules: Gate,
    recent: Sequence[int] = (),
) -> Verdict:
    """Compare two models' guesses on the same rows, which neither has learnt from.

    `recent` gives the places of the newest rows, of those labelled after the champion was made.
    """
    rows = len(truth)
    if rows < rules.min_rows:
        return Verdict(
            False,
            f"only {rows} test rows were labelled by people and learnt by neither model, and the "
            f"gate needs {rules.min_rows}",
        )
    labels = sorted(set(truth))
    table = np.column_stack([class_numbers(v, labels) for v in (truth, challenger, champion)])
    new, old = _resampled_pairs(table, len(labels))
    gains = counts.macro_f1(new) - counts.macro_f1(old)
    low, high = _interval(gains, rules)
    evidence = (
        f"macro-F1 {counts.macro_f1(new[0]):.4f} against {counts.macro_f1(old[0]):.4f} on {rows:,} "
        f"test rows ({gains[0]:+.4f}, {rules.confidence:.0%} interval {low:+.4f} to {high:+.4f})"
    )
    if not _beats_chance(new[0], sigmas=3):
        return Verdict(False, f"it is no better than guessing: {evidence}")
    if (lost := _lost_class(new[0], old[0])) is not None:
        return Verdict(False, f"the class {labels[lost]} has collapsed: {evidence}")
    if low > 0:
        return Verdict(True, f"it is better: {evidence}")
    if speed_ratio >= rules.much_faster and low >= -rules.margin:
        return Verdict(True, f"it is no worse, and much cheaper to run: {evidence}")
    # After a shift, the old rows outnumber the new and would hide a large gain on today's text.
    if gains[0] >= 0 and len(recent) >= rules.min_rows:
        new, old = _resampled_pairs(table[list(recent)], len(labels))
        # Accuracy, as macro-F1 on so few rows hangs on classes that have two or three.
        gains = counts.accuracy(new) - counts.accuracy(old)
        if _interval(gains, rules)[0] > 0 and _beats_chance(new[0], sigmas=3):
            lately = f"the {len(recent):,} newest test rows (accuracy {gains[0]:+.3f})"
            return Verdict(True, f"it is better on {lately}, and level or ahead on all: {evidence}")
    return Verdict(False, f"it is {'worse' if high < 0 else 'not clearly better'}: {evidence}")


def _interval(observed_then_resampled: counts.Scores, rules: Gate) -> counts.Scores:
    tail = (1 - rules.confidence) / 2
    return np.quantile(observed_then_resampled[1:], [tail, 1 - tail])


def _resampled_pairs(table: counts.Counts, classes: int) -> tuple[counts.Counts, counts.Counts]:
    """Each model's confusions: as observed, then on resamples that the two models share.

    A row of `table` is the true class, the challenger's guess and the champion's.
    """
    stacks = np.concatenate(list(paired_confusions(table, classes, _RESAMPLES)))
    return stacks[:, 0], stacks[:, 1]


def _beats_chance(matrix: counts.Counts, sigmas: float) -> bool:
    """Against shuffled labels both models are guessing, and either could win by luck."""
    rows = matrix.sum()
    chance = float(matrix.sum(1) @ matrix.sum(0)[:-1]) / rows**2
    spread = np.sqrt(chance * (1 - chance) / rows)
    return bool(counts.accuracy(matrix) > chance + sigmas * spread)


def _lost_class(new: counts.Counts, old: counts.Counts) -> int | None:
    lost = (new.sum(1) >= _ROWS_TO_JUDGE_A_CLASS) & (counts.f1(new) < counts.f1(old) / 2)
    return int(lost.argmax()) if lost.any() else None
