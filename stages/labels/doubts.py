"""Finds labels that are probably wrong: those that the other labels speak against.

The champion is a poor judge of labels that it has learnt by heart. Here each label is judged by a
linear model that has seen neither its text nor a copy of it.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import LinearSVC

from weibo_mood.keys import digest
from weibo_mood.stages.labels.likeness import vectors

_FOLDS = 5
_COST = 0.3
# How far another class's score must lead the given label's. An SVM's margin is 2 wide.
LEAD = 0.5


def doubtful(
    texts: Sequence[str], labels: Sequence[str], lead: float = LEAD
) -> list[tuple[int, str]]:
    """The place of each doubtful label, with the likelier one. The most doubtful come first."""
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        return []
    features = vectors(texts)
    folds = np.array([digest(text) % _FOLDS for text in texts])
    scores = np.full((len(texts), len(names)), -1.0)
    for fold in np.unique(folds):
        judged = folds == fold
        if len(np.unique(classes[~judged])) < 2:
            continue
        svm = LinearSVC(C=_COST, class_weight="balanced", tol=0.01, random_state=0)
        margins = svm.fit(features[~judged], classes[~judged]).decision_function(features[judged])
        if margins.ndim == 1:  # With two classes there is one margin, for the second.
            margins = np.column_stack([-margins, margins])
        scores[np.ix_(judged, svm.classes_)] = margins
    leads = scores.max(1) - scores[np.arange(len(texts)), classes]
    places = np.argsort(-leads, kind="stable")[: (leads >= lead).sum()]
    return [(int(place), str(names[scores[place].argmax()])) for place in places]
