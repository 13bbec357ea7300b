"""The one scoring path: raw texts in, calibrated probabilities out."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from weibo_mood.errors import InputError
from weibo_mood.progress import progress
from weibo_mood.stages.models import saved
from weibo_mood.stages.scoring.polarity import POLARITIES, folding
from weibo_mood.stages.text.prepare import prepare

if TYPE_CHECKING:
    import pyarrow as pa

UNSURE = "unsure"
_TEXTS_PER_CHUNK = 16_384


class Scorer:
    """A saved model, ready to read. Its weights load at first use."""

    def __init__(self, folder: Path, name: str | None = None) -> None:
        self.folder = folder
        self.name = name or str(folder)
        self.info = saved.read_info(folder)
        self.labels = self.info.labels
        self.label_set = self.info.label_set
        self._folding: NDArray[np.float32] | None = None
        self._min_confidence = 0.0

    def answering(self, labels: str | None = None, min_confidence: float = 0) -> "Scorer":
        """The same model, with `labels="polarity"` in three classes, and `unsure` as the mood of
        any text whose confidence is under `min_confidence`."""
        if labels not in (None, "polarity"):
            raise InputError(f"Moods can't be folded into {labels!r}. Choose polarity.")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"The least confidence is {min_confidence}. Set it between 0 and 1.")
        changed = copy(self)
        changed._min_confidence = min_confidence
        if labels:
            changed.labels, changed._folding = list(POLARITIES), folding(self.info.labels)
        return changed

    def __repr__(self) -> str:
        return f"<{self.name} ({self.info.variant.name}): {', '.join(self.labels)}>"

    @cached_property
    def learnt_keys(self) -> NDArray[np.uint64]:
        """The keys of the texts that the model was trained or chosen on."""
        return saved.read_learnt_keys(self.folder)

    @cached_property
    def scores(self) -> dict[str, Any]:
        """Its dev and test metrics, if it has been evaluated."""
        return saved.read_scores(self.folder)

    @cached_property
    def _classifier(self) -> saved.Classifier:
        return saved.load_classifier(self.folder, self.info)

    def predict(self, texts: str | Iterable[str | None]) -> list[dict[str, Any]]:
        """One dict per text: `text`, `mood`, `confidence` and `p_<label>` for each label.

        For a text with nothing to read, all but `text` are None.
        """
        rows = [texts] if isinstance(texts, str) else list(texts)
        columns = {"text": rows, **self._results(self.probabilities(rows))}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def columns(
        self, texts: Sequence[str | None], advance: saved.Advance | None = None
    ) -> "pa.Table":
        """What `predict` adds to each text, as a table."""
        import pyarrow as pa

        results = self._results(self.probabilities(texts, advance))
        kinds = [(name, pa.string() if name == "mood" else pa.float64()) for name in results]
        return pa.table(results, pa.schema(kinds))

    def probabilities(
        self, texts: Sequence[str | None], advance: saved.Advance | None = None
    ) -> NDArray[np.float32]:
        """[texts, labels], with a row of NaN for a text with nothing to read."""
        if advance is None:
            with progress("Scoring", len(texts)) as shown:
                return self.probabilities(texts, shown)
        result = np.full((len(texts), len(self.labels)), np.nan, np.float32)
        for start in range(0, len(texts), _TEXTS_PER_CHUNK):
            chunk = slice(start, start + _TEXTS_PER_CHUNK)
            self._fill(result[chunk], texts[chunk], advance)
        return result

    def moods(self, probabilities: NDArray[np.float32]) -> list[str | None]:
        best = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(1))
        best[probabilities.max(1) < self._min_confidence] = -2
        return np.array([*self.labels, UNSURE, None], object)[best].tolist()

    def _fill(
        self, result: NDArray[np.float32], texts: Sequence[str | None], advance: saved.Advance
    ) -> None:
        distinct: dict[str, int] = {}  # A repeated text is scored once.
        places = np.full(len(texts), -1)
        for row, raw in enumerate(texts):
            if text := prepare(_as_text(raw), self.info.variant.text).text:
                places[row] = distinct.setdefault(text, len(distinct))
        if distinct:
            logits = self._classifier.logits(list(distinct), advance) / self.info.temperature
            odds = np.exp(logits - logits.max(1, keepdims=True))
            if self._folding is not None:
                odds = odds @ self._folding
            result[places >= 0] = (odds / odds.sum(1, keepdims=True))[places[places >= 0]]
        advance(len(texts) - len(distinct))

    def _results(self, probabilities: NDArray[np.float32]) -> dict[str, list[Any]]:
        numbers = np.column_stack([probabilities.max(1), probabilities]).astype(float).round(6)
        cells = np.where(np.isnan(numbers), np.array(None), numbers).T.tolist()
        names = ["confidence", *(f"p_{label}" for label in self.labels)]
        return {"mood": self.moods(probabilities), **dict(zip(names, cells, strict=True))}


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return None if value != value else str(value)  # pandas marks a missing text with NaN.
    raise TypeError(f"A text must be a string or None, not {type(value).__name__}.")
