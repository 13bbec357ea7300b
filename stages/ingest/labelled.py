"""The labels in a file."""

from collections import Counter
from pathlib import Path
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import limits
from weibo_mood.stages.ingest.columns import find_label, listed, predicted_labels
from weibo_mood.stages.ingest.label_sets import WELL_KNOWN, normal_label
from weibo_mood.stages.ingest.options import NONE, ReadOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.stages.ingest.table import Batch, Table, as_text

_REMEDY = "Name the label column with --label-column, or give --label-column none."


class LabelReader:
    """Normalises and counts a table's labels, and refuses a column that can't be the labels."""

    def __init__(self, table: Table, chosen: str | None) -> None:
        self._table = table
        self._column = find_label(table.name, table.header, chosen)
        self._of_all_rows = None if chosen == NONE else table.label
        self.counts: Counter[str] = Counter()
        self.origin = "imported"
        # Labels that belong to the file's set though no row may have them.
        self.implied = WELL_KNOWN["polarity"] if self._of_all_rows else set()
        if self._column is None:
            return
        self._name = table.header[self._column].strip()
        if self._column == table.text_column:
            raise InputError(f"{table.name}: {self._name} can't be both text and label. {_REMEDY}")
        if self._name == "mood" and (predicted := predicted_labels(table.header)):
            self.origin, self.implied = "model", set(predicted)

    def read(self, batch: Batch) -> list[str | None]:
        if self._column is None:
            labels = [self._of_all_rows] * len(batch.rows)
        else:
            cells = batch.column(self._column)
            if set(map(type, cells)) != {str}:
                cells = [self._as_text(*pair) for pair in zip(cells, batch.numbers, strict=True)]
            normal = {cell: normal_label(cell) for cell in dict.fromkeys(cells)}
            labels = list(map(normal.get, cells))
        self.counts.update(filter(None, labels))
        self._check(labels, batch)
        return labels

    def _as_text(self, cell: Any, number: int) -> str:
        if isinstance(cell, list) and len(cell) <= 1:
            cell = cell[0] if cell else None
        if isinstance(cell, list | dict):
            raise InputError(
                f"{self._table.at(number)}: {self._name} holds several values, and a text takes "
                f"one label. {_REMEDY}"
            )
        return as_text(cell)

    def _check(self, labels: list[str | None], batch: Batch) -> None:
        if len(self.counts) > limits.LABELS:
            raise InputError(
                f"{self._table.name}: {self._name} has {len(self.counts):,} or more distinct "
                f"labels ({listed(list(self.counts)[:3])}, …), so it is probably the wrong column. "
                f"The limit is {limits.LABELS}. {_REMEDY}"
            )
        for label in self.counts:
            if len(label) > limits.LABEL_CHARACTERS:
                raise InputError(
                    f"{self._table.at(batch.numbers[labels.index(label)])}: {self._name} holds "
                    f"{len(label):,} characters, and a label has at most "
                    f"{limits.LABEL_CHARACTERS}. Correct the row. {_REMEDY}"
                )


def read_labelled(path: Path, options: ReadOptions) -> tuple[list[str], list[str | None]]:
    """Every row's text and label, for judging a model. A row may lack a label; the file may not."""
    table = read_table(path, options)
    reader = LabelReader(table, options.label_column)
    if reader.origin == "model":
        raise InputError(
            f"{table.name}: mood holds a model's answers, which can't judge a model. Name the true "
            "labels with --label-column; if you have corrected that column, rename it to label."
        )
    texts: list[str] = []
    labels: list[str | None] = []
    for batch in table.batches():
        texts += batch.texts
        labels += reader.read(batch)
    if not reader.counts:
        raise InputError(
            f"{table.name} has no labels. Its columns are: {listed(table.header)}. "
            "Name the one that holds them with --label-column."
        )
    return texts, labels
