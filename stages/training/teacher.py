"""A teacher's probabilities for many texts. They are kept as they come, as they can take hours."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from weibo_mood.durable import replacing
from weibo_mood.errors import InputError
from weibo_mood.keys import digest
from weibo_mood.progress import progress
from weibo_mood.stages.scoring.scorer import Scorer

_TEXTS_BETWEEN_SAVES = 16_384


def ask_teacher(
    teacher: Scorer, texts: Sequence[str], labels: list[str], notes: Path
) -> NDArray[np.float32]:
    """[texts, labels]. `notes` is the teacher's own file, so no text is put to it twice."""
    if lacking := [label for label in labels if label not in teacher.labels]:
        raise InputError(
            f"The teacher, {teacher.name}, does not know {', '.join(lacking)}. "
            "Train a model on these labels first, or name another with --teacher."
        )
    empty = {"digests": np.empty(0, np.uint64), "said": np.empty((0, len(teacher.labels)), "f4")}
    known = load_file(notes) if notes.exists() else empty
    digests = np.array([digest(text) for text in texts], np.uint64)
    new = np.flatnonzero(~np.isin(digests, known["digests"]))
    with progress(
        f"Labelling with {teacher.name}", len(texts), done=len(texts) - len(new)
    ) as advance:
        for start in range(0, len(new), _TEXTS_BETWEEN_SAVES):
            rows = new[start : start + _TEXTS_BETWEEN_SAVES]
            said = teacher.probabilities([texts[row] for row in rows], advance)
            added = {"digests": digests[rows], "said": said}
            known = {name: np.concatenate([known[name], added[name]]) for name in added}
            with replacing(notes) as temporary:
                save_file(known, temporary, {"format": "1"})
    order = np.argsort(known["digests"])
    said = known["said"][order[np.searchsorted(known["digests"], digests, sorter=order)]]
    # It has no opinion of a text that its own cleaning leaves empty.
    return np.nan_to_num(said[:, [teacher.labels.index(label) for label in labels]], nan=1).clip(
        1e-9
    )
