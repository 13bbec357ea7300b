import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weibo_mood.stages.evaluation import counts, resampling
from weibo_mood.stages.evaluation.resampling import paired_confusions
from weibo_mood.stages.studies.markup import Listing, latex, markdown
from weibo_mood.stages.studies.statistics import Gain, holm, paired_gain, verdict


def gain_of(right, resamples=400):
    """`right` is [2 models, seeds, rows], true where the guess is right."""
    table = np.column_stack(
        [np.zeros(right.shape[-1], int), *(~right).reshape(-1, right.shape[-1])]
    )
    scores = counts.accuracy(np.concatenate(list(paired_confusions(table, 2, resamples))))
    first, second = scores.T.reshape(2, right.shape[1], -1)
    return paired_gain((first - second)[None])


def test_resamples_are_shared_and_do_not_depend_on_the_chunks(monkeypatch):
    truth, guesses = np.random.default_rng(0).integers(3, size=(2, 50))
    table = np.column_stack([truth, guesses, guesses, np.full(50, 3)])
    whole = np.concatenate(list(paired_confusions(table, 3, 30)))
    assert (whole[0, 0] == counts.confusion(truth, guesses, 3)).all()
    assert (whole[:, 0] == whole[:, 1]).all() and (whole[:, 2, :, 3].sum(1) == 50).all()
    assert len(np.unique(whole, axis=0)) == 31
    monkeypatch.setattr(resampling, "_NUMBERS_AT_ONCE", 250)
    assert (np.concatenate(list(paired_confusions(table, 3, 30))) == whole).all()


def test_one_seed_gives_the_textbook_interval():
    right = np.ones((2, 1, 2000), bool)
    right[0, 0, :100] = right[1, 0, 100:300] = False
    gain, error = gain_of(right, 4000), 100 * np.sqrt((0.15 - 0.05**2) / 2000)
    assert gain.points == pytest.approx(5)
    assert (gain.low, gain.high) == pytest.approx((5 - 1.96 * error, 5 + 1.96 * error), abs=0.12)


@pytest.mark.parametrize("seeds", [2, 3])
def test_on_a_huge_test_set_the_luck_of_seeds_is_no_gain(seeds):
    luck = np.random.default_rng(0).normal(0, 0.01, (400, 1, seeds, 1)).repeat(5, 3)
    assert 0.02 < np.mean([paired_gain(each).p < 0.05 for each in luck]) < 0.08


def test_equal_models_whose_seeds_differ_are_seldom_told_apart():
    chance = np.random.default_rng(0)
    skills = chance.normal(0.8, 0.02, (150, 2, 3, 1))
    alarms = [gain_of(chance.random((2, 3, 500)) < skill).p < 0.05 for skill in skills]
    assert np.mean(alarms) < 0.08


def test_one_lucky_seed_is_no_gain():
    right = np.ones((2, 3, 2000), bool)
    right[1, 0, :600] = False
    gain = gain_of(right)
    assert gain.points == pytest.approx(10) and gain.low <= 0


def test_missing_runs_are_left_out():
    differences = np.full((1, 3, 11), np.nan)
    assert paired_gain(differences) is None
    differences[0, 1] = 0.02
    assert (paired_gain(differences).points, paired_gain(differences).repeats) == (2, 1)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([]) == []


@given(st.lists(st.floats(0, 1), max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(values):
    for p, adjusted in zip(values, holm(values), strict=True):
        assert p <= adjusted <= min(1, p * len(values))


@pytest.mark.parametrize(
    ("low", "points", "high", "claimed", "expected"),
    [
        (1, 2.5, 4, 2, "confirmed"),
        (4, 5, 6, 2, "confirmed"),
        (0.1, 0.5, 1, 0, "confirmed"),
        (0.1, 0.5, 1, 2, "not confirmed"),
        (-1, 0.2, 1.5, 2, "not confirmed"),
        (-3, -2, -1, 0, "not confirmed"),
        (-1, 2.5, 6, 2, "undecided at this scale"),
        (0.1, 1.2, 2.3, 2, "undecided at this scale"),
    ],
)
def test_verdicts(low, points, high, claimed, expected):
    assert verdict(Gain(points, low, high, 0.5, 3), claimed)[0] == expected


def test_a_text_stays_text_in_a_table():
    lines = [{"a_b": "[泪] 100% | <b>\n\\input{x} _y_"}]
    listing = Listing("name", "Title", lines, lines)
    assert r"| \[泪\] 100% \| &lt;b&gt; \\input{x} \_y\_ |" in markdown(listing)
    assert r"{[}泪{]} 100\% \textbar{} \textless{}b" in latex(listing)
    assert r"\textbackslash{}input\{x\}" in latex(listing) and r"a\_b" in latex(listing)
