"""Word2Vec-SVM: a text's mean word vector, under a Gaussian kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_matrix

from weibo_mood.stages.models.saved import WEIGHTS, Advance, ModelInfo
from weibo_mood.stages.models.tokens import Tokens

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class WordSvm:
    tokens: Tokens
    # vectors [words, width]; landmarks [landmarks, width]; weights [landmarks, classes]; bias.
    arrays: Mapping[str, Floats]

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> "WordSvm":
        return cls(Tokens.load(folder, info.variant.text.max_tokens), load_file(folder / WEIGHTS))

    def logits(self, texts: Sequence[str], advance: Advance) -> Floats:
        means = mean_vectors(self.tokens.ids(texts), self.arrays["vectors"])
        scores = kernel(means, self.arrays["landmarks"]) @ self.arrays["weights"]
        advance(len(texts))
        return (scores + self.arrays["bias"]).astype(np.float32)

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        save_file(arrays, folder / WEIGHTS)
        self.tokens.save(folder)


def mean_vectors(ids: list[list[int]], vectors: Floats) -> Floats:
    lengths = np.array([len(text) for text in ids])
    shares = np.repeat(1 / lengths, lengths).astype(np.float32)
    words, ends = np.fromiter(chain.from_iterable(ids), np.int64), np.r_[0, lengths.cumsum()]
    return csr_matrix((shares, words, ends), shape=(len(ids), len(vectors))) @ vectors


def kernel(points: Floats, landmarks: Floats) -> NDArray[np.float64]:
    """In double precision, as near landmarks get large weights that cancel."""
    a, b = points.astype(np.float64), landmarks.astype(np.float64)
    return np.exp(2 * a @ b.T - (a**2).sum(1, keepdims=True) - (b**2).sum(1))
