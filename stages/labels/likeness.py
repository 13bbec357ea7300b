"""Which texts say much the same, by the TF-IDF weights of their characters and pairs."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

from weibo_mood.stages.models.tfidf import count_grams, find_grams, weigh

# The cosine from which two texts count as alike.
ALIKE = 0.5


def vectors(texts: Sequence[str]) -> csr_matrix:
    """A row of length 1 for each text."""
    counts = count_grams(texts, np.unique(find_grams(texts)[0]))
    idf = 1 + np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0)))
    return weigh(counts, idf.astype(np.float32))


def first_unlike(
    texts: Sequence[str], earlier: Sequence[str], count: int, alike: float = ALIKE
) -> list[int]:
    """The places of the first `count` texts that are like neither each other nor an `earlier` one.
    Where too few are, those passed over make up the number."""
    if not texts:
        return []
    rows = vectors([*earlier, *texts])
    by_gram = rows.T.tocsr()
    taken = np.arange(rows.shape[0]) < len(earlier)
    chosen: list[int] = []
    passed_over: list[int] = []
    for place, row in enumerate(range(len(earlier), rows.shape[0])):
        if len(chosen) == count:
            break
        cosines = rows[row] @ by_gram
        taken[row] = not taken[cosines.indices[cosines.data >= alike]].any()
        (chosen if taken[row] else passed_over).append(place)
    return (chosen + passed_over)[:count]
