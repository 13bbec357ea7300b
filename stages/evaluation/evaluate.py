"""Scores a saved model on labelled texts, and keeps what a person would want to look at."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from weibo_mood.durable import new_folder, write_json
from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.stages.evaluation.metrics import score_answers
from weibo_mood.stages.ingest.writer import write_table
from weibo_mood.stages.models.saved import SCORES
from weibo_mood.stages.scoring.polarity import POLARITY_OF
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.data import Examples, Split

WORST_ERRORS = "worst_errors.csv"
_GUESSES = "test_guesses.json"
_ERRORS_KEPT = 100


def evaluate_new_model(scorer: Scorer, examples: Examples, out: Path) -> None:
    """Add dev and test scores to the model's folder; put figures and errors in `out`.

    The errors quote users' texts, so they stay out of the model, which may be passed on.
    """
    from weibo_mood.stages.evaluation.figures import draw_figures

    test_probabilities = scorer.probabilities(examples.test.texts)
    test_guesses = scorer.moods(test_probabilities)
    scores = {
        "dev": score_answers(scorer, examples.dev.labels, scorer.probabilities(examples.dev.texts)),
        "test": score_answers(scorer, examples.test.labels, test_probabilities),
    }
    # Its own training never sees them, but its teacher's or its encoder's may have.
    scores["test"]["learnt"] = int(has_learnt(scorer, examples.test.texts).sum())
    shutil.rmtree(out, ignore_errors=True)
    with new_folder(out) as filling:
        draw_figures(filling, scorer.info.variant.name, scores["test"], scorer.info.training)
        errors = _worst_errors(examples.test, test_guesses, test_probabilities.max(1))
        write_table(errors, filling / WORST_ERRORS)
        keys = map(text_key, examples.test.texts)
        write_json(filling / _GUESSES, dict(zip(keys, test_guesses, strict=True)))
    write_json(scorer.folder / SCORES, scores)


def guesses_on(scorer: Scorer, texts: Sequence[str], evaluation: Path) -> list[str | None]:
    """The model's moods for these texts, reusing those that its evaluation kept."""
    path = evaluation / _GUESSES
    known = json.loads(path.read_bytes()) if path.exists() else {}
    keys = [str(text_key(text)) for text in texts]
    new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
    known.update(zip(new, scorer.moods(scorer.probabilities(list(new.values()))), strict=True))
    return [known[key] for key in keys]


def has_learnt(scorer: Scorer, texts: Sequence[str]) -> np.ndarray:
    """Whether it learnt from each text, or from one that reads the same once cleaned."""
    cleaned = [prepare(text, scorer.info.variant.text).text for text in texts]
    raw, clean = (np.array(list(map(text_key, form)), np.uint64) for form in (texts, cleaned))
    return np.isin(raw, scorer.learnt_keys) | np.isin(clean, scorer.learnt_keys)


def evaluate_rows(
    scorer: Scorer, source: str, texts: Sequence[str], labels: Sequence[str | None]
) -> dict[str, Any]:
    """Metrics on a user's rows, with counts of the unlabelled ones and of those already learnt."""
    spelling = {label.casefold(): label for label in scorer.labels}
    if scorer.labels != scorer.info.labels:  # Its answers are folded, so the truth is too.
        spelling |= POLARITY_OF
    rows = [
        (text, spelling.get(label.casefold(), label))
        for text, label in zip(texts, labels, strict=True)
        if label
    ]
    labelled, truth = [text for text, _ in rows], [label for _, label in rows]
    if not set(truth) & set(scorer.labels):
        raise InputError(
            f"{source} has the labels {', '.join(sorted(set(truth))[:10])}, but {scorer.name} "
            f"knows {', '.join(scorer.labels)}. Name another model with --model or --label-set."
        )
    return {
        "model": scorer.name,
        **score_answers(scorer, truth, scorer.probabilities(labelled)),
        "unlabelled": len(texts) - len(rows),
        "learnt": int(has_learnt(scorer, labelled).sum()),
    }


def _worst_errors(test: Split, guesses: list[str | None], confidence: np.ndarray) -> pa.Table:
    table = pa.table(
        {
            "text": test.texts,
            "label": test.labels,
            "predicted": pa.array(guesses, pa.string()),
            "confidence": pa.array(confidence.astype(float).round(4), mask=np.isnan(confidence)),
        }
    )
    wrong = table.filter([g != label for g, label in zip(guesses, test.labels, strict=True)])
    return wrong.sort_by([("confidence", "descending")])[:_ERRORS_KEPT]
