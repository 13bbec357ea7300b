"""The baseline: a linear model over TF-IDF weights of single characters and adjacent pairs.

In English they are single words and adjacent pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix

from weibo_mood.stages.models.saved import WEIGHTS, Advance
from weibo_mood.stages.text.words import split_words

_CODE_POINT_BITS, _WORD_BITS = 21, 31


@dataclass(frozen=True)
class TfidfLinear:
    grams: NDArray[np.int64]  # Sorted.
    idf: NDArray[np.float32]
    weights: NDArray[np.float32]  # [grams, classes]
    bias: NDArray[np.float32]
    by_words: bool = False

    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        counts = count_grams(texts, self.grams, self.by_words)
        scores = weigh(counts, self.idf) @ self.weights + self.bias
        advance(len(texts))
        return scores

    def save(self, folder: Path) -> None:
        names = ("grams", "idf", "weights", "bias")
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in names}
        save_file(arrays, folder / WEIGHTS)


def learn_grams(
    texts: Sequence[str], by_words: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.float32], csr_matrix]:
    """The texts' grams, the grams' IDF, and the texts as weighted rows."""
    grams = np.unique(find_grams(texts, by_words)[0])
    counts = count_grams(texts, grams, by_words)
    idf = (1 + np.log((1 + len(texts)) / (1 + counts.getnnz(axis=0)))).astype(np.float32)
    return grams, idf, weigh(counts, idf)


def find_grams(
    texts: Sequence[str], by_words: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each character and adjacent pair as a number, and the index of the text that holds it."""
    units: Sequence[Sequence[str]] = list(map(split_words, texts)) if by_words else texts
    if by_words:
        hashes = (crc32(word.encode(errors="replace")) >> 1 for words in units for word in words)
        codes, bits = np.fromiter(hashes, np.int64), _WORD_BITS
    else:
        points = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
        codes, bits = points.astype(np.int64), _CODE_POINT_BITS
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in units])
    within = owners[:-1] == owners[1:]
    pairs = (codes[:-1] << bits | codes[1:])[within]
    return np.concatenate([codes, pairs]), np.concatenate([owners, owners[1:][within]])


def count_grams(
    texts: Sequence[str], known: NDArray[np.int64], by_words: bool = False
) -> csr_matrix:
    grams, owners = find_grams(texts, by_words)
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
