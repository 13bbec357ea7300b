"""The paired bootstrap: several models, scored on the same resamples of the same rows."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix

from weibo_mood.stages.evaluation.counts import Counts

_NUMBERS_AT_ONCE = 4_000_000


def paired_confusions(
    table: Counts, classes: int, resamples: int, seed: int = 0
) -> Iterator[Counts]:
    """Stacks of [samples, models, classes, classes + 1]: the rows as observed, then resamples.

    A row of `table` is the true class, then each model's guess.
    """
    kinds, rows = np.unique(table, axis=0, return_counts=True)
    models, cells = table.shape[1] - 1, classes * (classes + 1)
    cell = np.arange(models) * cells + kinds[:, :1] * (classes + 1) + kinds[:, 1:]
    kind = np.repeat(np.arange(len(kinds)), models)
    falls_in = csr_matrix(
        (np.ones(cell.size, np.int64), (cell.ravel(), kind)), shape=(models * cells, len(kinds))
    )

    def confusions(weights: Counts) -> Counts:
        return (falls_in @ weights.T).T.reshape(-1, models, classes, classes + 1)

    yield confusions(rows[None])
    chance = np.random.default_rng(seed)
    step = max(1, _NUMBERS_AT_ONCE // max(falls_in.shape))
    for done in range(0, resamples, step):
        yield confusions(
            chance.multinomial(len(table), rows / len(table), min(step, resamples - done))
        )
