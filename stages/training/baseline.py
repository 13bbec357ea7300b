"""Fits the TF-IDF baseline: a linear SVM, with its regularisation chosen on dev."""

import numpy as np
from sklearn.svm import LinearSVC

from weibo_mood.stages.models.tfidf import TfidfLinear, learn_grams
from weibo_mood.stages.training.task import Fitted, Task

_COSTS = (0.3, 0.1, 1.0)  # The first wins a tie.


def fit_baseline(task: Task) -> Fitted:
    grams, idf, features = learn_grams(task.train.texts)

    def fit_with(cost: float) -> Fitted:
        svm = LinearSVC(C=cost, class_weight="balanced", random_state=task.variant.recipe.seed)
        svm.fit(features, task.train.classes)
        weights, bias = svm.coef_.T, svm.intercept_
        if task.classes == 2:  # scikit-learn then gives one margin, for the second class.
            weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
        model = TfidfLinear(grams, idf, weights.astype(np.float32), bias.astype(np.float32))
        history = {"cost": cost, "work_per_token": 2 * task.classes}
        return Fitted(model, model.logits(task.dev.texts, lambda _: None), history)

    return max(map(fit_with, _COSTS), key=lambda fitted: task.dev_macro_f1(fitted.dev_logits))
