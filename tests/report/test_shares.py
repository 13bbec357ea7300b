import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from weibo_mood.stages.report.shares import Evidence, estimate_shares, wilson

LABELS = ["angry", "happy", "sad"]
ANSWERS = np.array([[0.7, 0.1, 0.2], [0.15, 0.75, 0.1], [0.3, 0.1, 0.6]])
TRUTH = np.array([0.08, 0.8, 0.12])


def texts(random, count):
    truth = random.choice(3, count, p=TRUTH)
    guess = (random.random((count, 1)) > ANSWERS.cumsum(axis=1)[truth]).sum(axis=1)
    return [
        {"label": LABELS[t], "mood": LABELS[g], "confidence": c, "time": w, "likes": int(9 * k)}
        for t, g, (c, w, k) in zip(truth, guess, random.random((count, 3)), strict=True)
    ]


def evidence(rows, labelled):
    def count(part, column):
        return np.array([sum(row[column] == label for row in part) for label in LABELS])

    known, rest = rows[:labelled], rows[labelled:]
    return Evidence(count(rows, "mood"), count(known, "label"), count(rest, "mood"), known, rest)


def test_correction_halves_the_error_and_its_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    found = [estimate_shares([evidence(texts(random, 1200), 200)], LABELS) for _ in range(150)]
    raw = np.mean([np.abs(shares.raw - TRUTH) for shares in found])
    assert np.mean([np.abs(shares.estimate - TRUTH) for shares in found]) < raw / 2
    assert 0.9 <= np.mean([(s.low <= TRUTH) & (s.high >= TRUTH) for s in found]) < 0.99


@pytest.mark.parametrize("trait", ["confidence", "time", "likes", "mood"])
def test_rows_picked_by_some_trait_correct_nothing(trait):
    rows = sorted(texts(np.random.default_rng(1), 1500), key=lambda row: row[trait])
    shares = estimate_shares([evidence(rows, 200)], LABELS)
    assert (shares.basis, shares.unlike) == ("not_random", trait)
    assert (shares.estimate == shares.raw).all()


def test_one_topics_labels_do_not_correct_another():
    random = np.random.default_rng(2)
    labelled, bare = evidence(texts(random, 900), 200), evidence(texts(random, 900), 99)
    bases = [estimate_shares(t, LABELS).basis for t in ([labelled], [bare], [labelled, bare])]
    assert bases == ["corrected", "too_few", "mixed"]


def test_fully_labelled_texts_count_as_their_labels():
    rows = texts(np.random.default_rng(3), 40)
    shares = estimate_shares([evidence(rows, 40)], LABELS)
    assert shares.basis == "labelled"
    assert shares.estimate[1] == sum(row["label"] == "happy" for row in rows) / 40


@given(st.integers(1, 400), st.integers(0, 400), st.integers(0, 99))
def test_shares_add_up_and_lie_within_their_intervals(count, labelled, seed):
    shares = estimate_shares(
        [evidence(texts(np.random.default_rng(seed), count), labelled)], LABELS
    )
    assert shares.estimate.sum() == pytest.approx(1)
    assert (np.diff([np.zeros(3), shares.low, shares.estimate, shares.high], axis=0) >= 0).all()
    assert (shares.high <= 1).all()


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_agrees_with_scipy(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert wilson(np.array(hits), hits + misses) == pytest.approx(tuple(expected), abs=1e-6)
