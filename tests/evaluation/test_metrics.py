import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from weibo_mood.stages.evaluation.figures import draw_figures
from weibo_mood.stages.evaluation.metrics import measure


@given(st.lists(st.tuples(st.sampled_from("abcz"), st.sampled_from([*"abc", None])), min_size=1))
def test_metrics_equal_scikit_learns(rows):
    truth, guesses = zip(*rows, strict=True)
    metrics, named = measure(truth, guesses, list("abc")), [guess or "-" for guess in guesses]
    expected = precision_recall_fscore_support(
        truth, named, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    ours = [metrics[f"macro_{name}"] for name in ("precision", "recall", "f1")]
    assert ours == pytest.approx(expected[:3])
    assert metrics["accuracy"] == pytest.approx(accuracy_score(truth, named))


def test_the_interval_has_the_width_that_theory_gives():
    metrics = measure(["a"] * 1000, ["a"] * 800 + ["b"] * 200, ["a", "b"])
    half = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    assert metrics["accuracy_interval"] == pytest.approx([0.8 - half, 0.8 + half], abs=0.004)


def test_figures_have_every_glyph_of_chinese_labels(tmp_path):
    labels = ["喜悦", "愤怒", "$低落^$"]
    training = {"losses": [1.0, 0.5], "dev_curve": [[2, 0.7]]}
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # matplotlib warns of each glyph that its font lacks.
        draw_figures(tmp_path, "bert", measure(labels, labels, labels), training)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"confusion", "per_class", "loss"}
