import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from weibo_mood.stages.report.turns import MOST_TURNS, SMALLEST_SHIFT, find_turns

CALM, ANGRY = np.array([0.1, 0.5, 0.3, 0.1]), np.array([0.5, 0.2, 0.2, 0.1])


def days_of(counts):
    return [turn.at for turn in find_turns(counts)]


@pytest.mark.parametrize("day", [1, 2, 11, 19])
def test_a_planted_change_is_found_on_its_day(day):
    counts = np.random.default_rng(day).multinomial(150, [CALM] * day + [ANGRY] * (20 - day))
    [turn] = find_turns(counts)
    assert (turn.at, turn.rising, turn.falling) == (day, 0, 1)
    assert turn.after == pytest.approx(ANGRY, abs=0.1)


def test_a_one_day_outburst_turns_and_turns_back():
    counts = np.random.default_rng(0).multinomial(200, [CALM] * 9 + [ANGRY] + [CALM] * 9)
    assert days_of(counts) == [9, 10]


@pytest.mark.parametrize(("volume", "steadiness"), [(2, None), (80, None), (50_000, 150)])
def test_a_steady_series_has_none_however_its_volume_swings(volume, steadiness):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        mixes = random.dirichlet(CALM * steadiness, 30) if steadiness else CALM
        volumes = random.poisson(volume * random.lognormal(0, 1, 30))
        alarms += bool(days_of(random.multinomial(volumes, mixes)))
    assert alarms <= 3


def test_a_change_during_empty_days_is_dated_to_the_first_day_seen():
    volumes = [100] * 6 + [0] * 3 + [100] * 6
    assert days_of(np.random.default_rng(0).multinomial(volumes, [CALM] * 7 + [ANGRY] * 8)) == [9]


def test_a_certain_but_tiny_change_is_no_turning_point():
    assert days_of(np.array([[500_000, 500_000]] * 10 + [[520_000, 480_000]] * 10)) == []


@given(arrays(int, st.tuples(st.integers(1, 25), st.integers(1, 4)), elements=st.integers(0, 500)))
def test_turns_are_few_large_and_in_order(counts):
    turns = find_turns(counts)
    assert len(turns) <= MOST_TURNS
    for turn in turns:
        assert 0 <= turn.start < turn.at < turn.end <= len(counts)
        assert np.abs(turn.shift).max() >= SMALLEST_SHIFT
