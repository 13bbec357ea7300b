"""Drift: how well a classifier can tell a topic's newest texts from those of the week before."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from weibo_mood.stages.models.tfidf import learn_grams
from weibo_mood.warehouse.query import recent_and_earlier
from weibo_mood.warehouse.store import Warehouse

# With 100 texts a side, chance moves the AUC by about 0.04.
FEWEST_TEXTS = 100
_MOST_TEXTS = 2000
_EARLIER_DAYS = 7


@dataclass(frozen=True)
class Drift:
    dataset: str
    auc: float | None  # 0.5 where the two can't be told apart, 1 where they always can.
    drifted: bool

    def __str__(self) -> str:
        if self.auc is None:
            return f"{self.dataset}: too few texts, or too few days, to measure drift"
        return f"{self.dataset}: {'drifted' if self.drifted else 'no drift'} (AUC {self.auc:.2f})"


def measure_drift(warehouse: Warehouse, dataset: str, threshold: float) -> Drift:
    recent, earlier = recent_and_earlier(
        warehouse, dataset, FEWEST_TEXTS, _MOST_TEXTS, _EARLIER_DAYS
    )
    if min(len(recent), len(earlier)) < FEWEST_TEXTS:
        return Drift(dataset, None, False)
    *_, features = learn_grams([*recent, *earlier])
    is_recent = np.arange(features.shape[0]) < len(recent)
    classifier = RidgeClassifier(class_weight="balanced")
    margins = cross_val_predict(classifier, features, is_recent, method="decision_function")
    auc = float(roc_auc_score(is_recent, margins))
    return Drift(dataset, auc, auc >= threshold)
