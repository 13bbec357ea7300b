"""Trains any variant on raw examples, calibrates it on dev and saves it."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from weibo_mood.durable import new_folder
from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.stages.models.saved import ModelInfo, save_model
from weibo_mood.stages.models.variants import Variant
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.data import Examples, Split
from weibo_mood.stages.training.task import Encoded, Task


def fit(variant: Variant, examples: Examples, folder: Path, checkpoint: Path) -> None:
    """Write the model to `folder`. After a kill, the same call goes on from `checkpoint`."""
    started = time.perf_counter()
    labels = sorted(
        set(examples.train.labels), key=lambda label: (len(label) * label.isdigit(), label)
    )
    train, dev = (_encode(split, labels, variant) for split in (examples.train, examples.dev))
    if not dev.texts:
        raise InputError(
            f"No dev row of {examples.label_set} has readable text and a label that train has. "
            "Import more labelled rows."
        )
    task = Task(variant, len(labels), train, dev)
    if variant.encoder is None:
        from weibo_mood.stages.training.baseline import fit_baseline

        fitted = fit_baseline(task)
    else:
        from weibo_mood.stages.training.loop import fine_tune

        fitted = fine_tune(task, checkpoint)
    training = {
        "seconds": time.perf_counter() - started,
        "rows": len(train.texts),
        **fitted.history,
    }
    temperature = _temperature(fitted.dev_logits, dev.classes)
    info = ModelInfo(variant, examples.label_set, labels, temperature, training)
    raw_and_clean = (*examples.train.texts, *examples.dev.texts, *train.texts, *dev.texts)
    learnt = [text_key(text) for text in raw_and_clean]
    with new_folder(folder) as filling:
        save_model(filling, fitted.classifier, info, learnt)
    checkpoint.unlink(missing_ok=True)


def _encode(split: Split, labels: list[str], variant: Variant) -> Encoded:
    index = {label: number for number, label in enumerate(labels)}
    rows = [
        (text, index[label])
        for raw, label in zip(split.texts, split.labels, strict=True)
        if label in index and (text := prepare(raw, variant.text).text)
    ]
    return Encoded([text for text, _ in rows], np.array([number for _, number in rows], np.int64))


def _temperature(logits: NDArray[np.float32], classes: NDArray[np.int64]) -> float:
    """The divisor of the logits that makes confidence match accuracy on dev."""
    rows, width = logits.shape
    # One imagined row of each class keeps a small, perfectly scored dev from implying certainty.
    targets = (np.eye(width)[classes] * rows + 1) / (rows + width)

    def loss(log_temperature: float) -> float:
        return -float((targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
