"""The baseline: a linear model over TF-IDF weights of single characters and adjacent pairs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix

from weibo_mood.stages.models.saved import WEIGHTS, Advance

_CODE_POINT_BITS = 21


@dataclass(frozen=True)
class TfidfLinear:
    grams: NDArray[np.int64]  # Sorted.
    idf: NDArray[np.float32]
    weights: NDArray[np.float32]  # [grams, classes]
    bias: NDArray[np.float32]

    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        scores = weigh(count_grams(texts, self.grams), self.idf) @ self.weights + self.bias
        advance(len(texts))
        return scores

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in asdict(self).items()}
        save_file(arrays, folder / WEIGHTS)


def learn_grams(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.float32], csr_matrix]:
    """The texts' grams, the grams' IDF, and the texts as weighted rows."""
    grams = np.unique(find_grams(texts)[0])
    counts = count_grams(texts, grams)
    idf = (1 + np.log((1 + len(texts)) / (1 + counts.getnnz(axis=0)))).astype(np.float32)
    return grams, idf, weigh(counts, idf)


def find_grams(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each character and adjacent pair as a number, and the index of the text that holds it."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4").astype(np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    within = owners[:-1] == owners[1:]
    pairs = (codes[:-1] << _CODE_POINT_BITS | codes[1:])[within]
    return np.concatenate([codes, pairs]), np.concatenate([owners, owners[1:][within]])


def count_grams(texts: Sequence[str], known: NDArray[np.int64]) -> csr_matrix:
    grams, owners = find_grams(texts)
    columns = np.searchsorted(known, grams).clip(max=len(known) - 1)
    found = known[columns] == grams
    ones = np.ones(found.sum(), np.float32)
    return csr_matrix((ones, (owners[found], columns[found])), shape=(len(texts), len(known)))


def weigh(counts: csr_matrix, idf: NDArray[np.float32]) -> csr_matrix:
    """Logarithmic counts times IDF, scaled so that each row has length 1."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)
