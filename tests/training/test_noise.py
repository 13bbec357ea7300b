import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from weibo_mood.stages.models.encoders import load_pretrained
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.training.noise import FractionalNoise, add_noise, autocovariance


def by_definition(hurst, lags):
    lags, power = np.asarray(lags, np.longdouble), 2 * hurst
    return (((lags + 1) ** power - 2 * lags**power + abs(lags - 1) ** power) / 2).astype(float)


def series(hurst, count, length):
    noise, generator = FractionalNoise(hurst), torch.Generator().manual_seed(0)
    return torch.stack([noise.draw(length, generator) for _ in range(count)]).double().numpy()


@pytest.mark.parametrize("hurst", [0.2, 0.5, 0.8, 0.95])
def test_short_series_have_the_exact_covariance_at_every_lag(hurst):
    drawn, places = series(hurst, 6000, 7), np.arange(7)
    expected = by_definition(hurst, abs(places[:, None] - places))
    np.testing.assert_allclose(drawn.T @ drawn / len(drawn), expected, atol=0.06)


@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.8])
def test_long_series_have_their_variance_autocovariance_and_hurst_exponent(hurst):
    drawn, lags = series(hurst, 40, 20_011), [0, 1, 2, 10, 100, 5000]
    found = [np.mean(drawn[:, lag:] * drawn[:, : drawn.shape[1] - lag]) for lag in lags]
    np.testing.assert_allclose(found, by_definition(hurst, lags), atol=0.015)
    # The sum of m values has the variance m^2H.
    spans = 2 ** np.arange(9)
    variances = [np.mean(drawn[:, :16384].reshape(-1, span).sum(1) ** 2) for span in spans]
    assert np.polyfit(np.log(spans), np.log(variances), 1)[0] / 2 == pytest.approx(hurst, abs=0.01)


@pytest.mark.parametrize("hurst", [0.3, 0.8])
def test_the_covariance_holds_at_far_lags(hurst):
    lags = [4095, 4096, 10_000]
    found = autocovariance(hurst, 10_001)[lags]
    np.testing.assert_allclose(found, by_definition(hurst, lags), rtol=1e-4)


@given(st.floats(0.001, 0.999), st.integers(2, 5000))
def test_any_exponent_and_length_gives_finite_noise(hurst, length):
    drawn = series(hurst, 1, length)
    assert drawn.shape == (1, length) and np.isfinite(drawn).all()


@pytest.mark.parametrize(
    ("kind", "spread", "next_correlation"),
    [("fgn", 1, 2**0.6 - 1), ("white", 1, 0), ("uniform", 12**-0.5, 0)],
)
def test_each_matrix_gets_noise_in_proportion_to_its_own_spread(
    tiny_encoder, kind, spread, next_correlation
):
    encoder = load_pretrained(str(tiny_encoder)).encoder
    encoder.layers[0].query_key_value.weight.data[:32] *= 50
    before, luck = copy.deepcopy(encoder), torch.get_rng_state()
    add_noise(encoder, Recipe(noise=kind, noise_scale=0.2))
    assert torch.get_rng_state().equal(luck)
    pairs = (e.layers[0].query_key_value.weight.detach().chunk(3) for e in (before, encoder))
    for old, new in zip(*pairs, strict=True):
        added = ((new - old) / old.std() / 0.2).flatten().numpy()
        assert np.sqrt(np.mean(added**2)) == pytest.approx(spread, rel=0.15)
        assert np.corrcoef(added[1:], added[:-1])[0, 1] == pytest.approx(next_correlation, abs=0.12)
