"""A model's scores on labelled rows, with 95% bootstrap intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from weibo_mood.stages.evaluation import counts
from weibo_mood.stages.evaluation.confidence import measure_confidence
from weibo_mood.stages.scoring.scorer import Scorer

RESAMPLES = 1000
PER_CLASS = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def score_answers(
    scorer: Scorer, truth: Sequence[str], probabilities: np.ndarray
) -> dict[str, Any]:
    guesses = scorer.moods(probabilities)
    return measure(truth, guesses, scorer.labels) | measure_confidence(
        truth, guesses, probabilities
    )


def measure(
    truth: Sequence[str], guesses: Sequence[str | None], model_labels: Sequence[str]
) -> dict[str, Any]:
    """A row with no guess counts as an error, so leaving rows unread never raises a score."""
    labels = [*model_labels, *sorted(set(truth) - set(model_labels))]
    matrix = counts.confusion(
        class_numbers(truth, labels), class_numbers(guesses, labels), len(labels)
    )
    # Drawing cells by their shares is the same as drawing rows, at any number of rows.
    drawn = np.random.default_rng(0).multinomial(len(truth), matrix.ravel() / len(truth), RESAMPLES)
    stack = np.concatenate([matrix[None], drawn.reshape(-1, *matrix.shape)])
    support = stack.sum(-1)

    metrics: dict[str, Any] = {
        "rows": len(truth),
        **_with_interval("accuracy", counts.accuracy(stack)),
    }
    per_class = {
        label: {"rows": int(rows)} for label, rows in zip(labels, support[0], strict=True) if rows
    }
    for name, metric in PER_CLASS.items():
        values = metric(stack)
        metrics |= _with_interval(f"macro_{name}", counts.macro(values, stack))
        for label, row in per_class.items():
            number = labels.index(label)
            row |= _with_interval(name, values[support[:, number] > 0, number])
    return metrics | {
        "per_class": per_class,
        "absent": [label for label in model_labels if label not in per_class],
        "unknown": labels[len(model_labels) :],
        "unreadable": int(matrix[:, -1].sum()),
        "confusion": {"labels": labels, "counts": matrix[:, :-1].tolist()},
    }


def class_numbers(values: Sequence[str | None], labels: Sequence[str]) -> counts.Counts:
    index: dict[str | None, int] = {label: number for number, label in enumerate(labels)}
    return np.array([index.get(value, len(labels)) for value in values], np.int64)


def caveats(metrics: dict[str, Any], rows_name: str) -> list[str]:
    """What a reader of these scores should know."""
    notes = []
    if metrics["absent"]:
        notes.append(
            f"Absent from {rows_name}, and so from the macro averages: "
            f"{', '.join(metrics['absent'])}."
        )
    if metrics["unknown"]:
        notes.append(
            f"In {rows_name} but unknown to the model, and so counted as errors: "
            f"{', '.join(metrics['unknown'])}."
        )
    if metrics["unreadable"]:
        notes.append(
            f"Rows of {rows_name} with nothing to read, counted as errors: {metrics['unreadable']}."
        )
    if metrics.get("unlabelled"):
        notes.append(f"Rows of {rows_name} with no label, left out: {metrics['unlabelled']}.")
    if metrics.get("learnt"):
        notes.append(
            f"Rows of {rows_name} that the model was trained or chosen on, which flatter it: "
            f"{metrics['learnt']}."
        )
    return notes


def _with_interval(name: str, observed_then_resampled: counts.Scores) -> dict[str, Any]:
    return {
        name: float(observed_then_resampled[0]),
        f"{name}_interval": np.percentile(observed_then_resampled[1:], [2.5, 97.5]).tolist(),
    }
