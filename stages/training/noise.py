"""FGnTune: noise added once to an encoder's weights, before fine-tuning."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from numpy.random import SeedSequence
from scipy import fft  # At these sizes it is over twice as fast as torch's.
from torch import Tensor, nn

from weibo_mood.stages.models.recipes import Recipe

# From this lag on, the covariance's three terms cancel to rounding error, while their limit is
# exact to within single precision.
_FAR_LAG = 4096


def add_noise(encoder: nn.Module, recipe: Recipe) -> None:
    """Each tensor gets noise in proportion to its own standard deviation."""
    draws: dict[str, Callable[[int, torch.Generator], Tensor]] = {
        "fgn": FractionalNoise(recipe.hurst).draw,
        "white": lambda count, generator: torch.randn(count, generator=generator),
        "uniform": lambda count, generator: torch.rand(count, generator=generator) - 0.5,
    }

    def disturb(weights: Tensor, seed: int) -> None:
        # With generators of its own, it leaves the head's start and the dropout as they would be.
        noise = draws[recipe.noise](weights.numel(), torch.Generator().manual_seed(seed))
        weights.add_(noise.view(weights.shape), alpha=recipe.noise_scale * float(weights.std()))

    tensors = list(_tensors(encoder))
    seeds = SeedSequence(recipe.seed).generate_state(len(tensors)).tolist()
    with ThreadPoolExecutor(torch.get_num_threads()) as workers:
        list(workers.map(disturb, tensors, seeds))


class FractionalNoise:
    """Fractional Gaussian noise of variance 1, by Davies and Harte's exact method."""

    def __init__(self, hurst: float) -> None:
        self._hurst = hurst
        self._amplitudes = cache(self._find_amplitudes)  # An encoder has few distinct sizes.

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        amplitudes = self._amplitudes(fft.next_fast_len(count, real=True))
        spectrum = torch.randn(len(amplitudes), 2, generator=generator)
        spectrum *= amplitudes[:, None]
        series = fft.irfft(torch.view_as_complex(spectrum).numpy(), norm="ortho")
        return torch.from_numpy(series[:count])

    def _find_amplitudes(self, size: int) -> Tensor:
        """The covariance, mirrored, is the first row of a circulant matrix, whose eigenvalues are
        that row's Fourier transform."""
        row = autocovariance(self._hurst, size + 1)
        eigenvalues = torch.from_numpy(fft.rfft(torch.cat([row, row[1:-1].flip(0)]).numpy())).real
        # Only rounding can make one negative. All but the two ends have two parts to share it.
        variances = eigenvalues.clamp(min=0)
        variances[1:-1] /= 2
        return variances.sqrt_()


def autocovariance(hurst: float, lags: int) -> Tensor:
    power = 2 * hurst
    covariance = torch.arange(lags, dtype=torch.float32).log_().mul_(power - 2).exp_()
    covariance *= hurst * (power - 1)
    near = torch.arange(min(lags, _FAR_LAG), dtype=torch.float64)
    covariance[: len(near)] = (
        (near + 1) ** power - 2 * near**power + (near - 1).abs() ** power
    ) / 2
    return covariance


def _tensors(encoder: nn.Module) -> Iterator[Tensor]:
    for name, parameter in encoder.named_parameters():
        if parameter.numel() > 1:
            # BERT's checkpoint has these as three, each with a spread of its own.
            yield from parameter.detach().chunk(3 if "query_key_value" in name else 1)
