"""Fits the models that are not networks: SVMs, with their regularisation chosen on dev."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from weibo_mood.stages.models.tfidf import TfidfLinear, learn_grams
from weibo_mood.stages.models.variants import WORD_SVM_HEAD
from weibo_mood.stages.training.task import Fitted, Task

_COSTS = (0.3, 0.1, 1.0)  # The first wins a tie.
_LANDMARKS = 1500


def fit_baseline(task: Task) -> Fitted:
    return _fit_word_svm(task) if task.variant.head == WORD_SVM_HEAD else _fit_tfidf(task)


def _fit_tfidf(task: Task) -> Fitted:
    by_words = bool(task.variant.text.english)
    grams, idf, features = learn_grams(task.train.texts, by_words)

    def model(weights: NDArray[Any], bias: NDArray[Any]) -> TfidfLinear:
        return TfidfLinear(grams, idf, weights.astype("f4"), bias.astype("f4"), by_words)

    return _best_svm(task, features, model, work_per_token=2 * task.classes)


def _fit_word_svm(task: Task) -> Fitted:
    """The kernel is taken at some of the rows (Nyström), so the cost grows only as they do."""
    from weibo_mood.stages.models.word_svm import WordSvm, kernel, mean_vectors
    from weibo_mood.stages.training.word2vec import learn_word2vec

    tokens, vectors = learn_word2vec(task)
    means = mean_vectors(tokens.ids(task.train.texts), vectors)
    # Every dimension counts alike, and their variances add up to the kernel's width of 1.
    scale = 1 / (means.std(0).clip(1e-6) * np.sqrt(np.float32(means.shape[1])))
    vectors, means = vectors * scale, means * scale
    landmarks = np.random.default_rng(task.variant.recipe.seed).permutation(means)[:_LANDMARKS]
    sizes, directions = np.linalg.eigh(kernel(landmarks, landmarks))
    sound = sizes > sizes[-1] * 1e-8
    whitening = directions[:, sound] / np.sqrt(sizes[sound])

    def model(weights: NDArray[Any], bias: NDArray[Any]) -> WordSvm:
        learnt = {"weights": whitening @ weights, "bias": bias}
        return WordSvm(tokens, {"vectors": vectors, "landmarks": landmarks, **learnt})

    fitted = _best_svm(task, kernel(means, landmarks) @ whitening, model, vectors.shape[1])
    return replace(fitted, history=fitted.history | {"words": len(vectors)})


def _best_svm(
    task: Task,
    features: Any,
    model: Callable[[NDArray[Any], NDArray[Any]], Any],
    work_per_token: int,
) -> Fitted:
    def fit_with(cost: float) -> Fitted:
        svm = LinearSVC(C=cost, class_weight="balanced", random_state=task.variant.recipe.seed)
        svm.fit(features, task.train.classes)
        weights, bias = svm.coef_.T, svm.intercept_
        if task.classes == 2:  # scikit-learn then gives one margin, for the second class.
            weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
        fitted = model(weights, bias)
        history = {"cost": cost, "work_per_token": work_per_token}
        return Fitted(fitted, fitted.logits(task.dev.texts, lambda _: None), history)

    return max(map(fit_with, _COSTS), key=lambda fitted: task.dev_macro_f1(fitted.dev_logits))
