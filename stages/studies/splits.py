"""Splits and samples by class: the same on every machine, whatever the rows' order."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain

from weibo_mood.keys import digest
from weibo_mood.stages.training.data import Split
from weibo_mood.stages.training.public_files import keys_of

Rows = list[tuple[str, str]]  # Each a text and its label.


def rows_of(split: Split) -> Rows:
    return list(zip(split.texts, split.labels, strict=True))


def split_of(rows: Rows) -> Split:
    return Split([text for text, _ in rows], [label for _, label in rows])


def distinct(rows: Rows, taken: set[int]) -> Rows:
    """One row for each text that is not `taken`, raw or once cleaned. Adds their keys to it."""
    kept = []
    for row in shuffled(rows):
        keys = keys_of([row[0]])
        if keys and taken.isdisjoint(keys):
            kept.append(row)
        taken |= keys
    return kept


def carve(rows: Rows, share: float) -> tuple[Rows, Rows]:
    """This share of each class, and the rest."""
    ends = [(members, max(1, round(len(members) * share))) for members in _classes(rows)]
    return (
        _joined(members[:end] for members, end in ends),
        _joined(members[end:] for members, end in ends),
    )


def fold(rows: Rows, number: int, folds: int) -> tuple[Rows, Rows]:
    """One fold, with its share of each class, and the rest."""
    dealt = list(chain.from_iterable(_classes(rows)))
    rest = [row for place, row in enumerate(dealt) if place % folds != number]
    return shuffled(dealt[number::folds]), shuffled(rest)


def balanced(rows: Rows, most: int) -> Rows:
    each = min([most, *Counter(label for _, label in rows).values()])
    return _first(rows, lambda _: each)


def sample(rows: Rows, share: float, fewest: int = 0, fewest_per_class: int = 1) -> Rows:
    """A smaller sample lies within a larger one."""
    share = max(share, fewest / max(len(rows), 1))
    if share >= 1:
        return rows
    return _first(rows, lambda size: max(fewest_per_class, math.floor(size * share + 0.5)))


def shuffled(rows: Rows) -> Rows:
    return sorted(rows, key=lambda row: digest(row[0] + row[1]))


def _first(rows: Rows, count: Callable[[int], int]) -> Rows:
    return _joined(members[: count(len(members))] for members in _classes(rows))


def _classes(rows: Rows) -> list[Rows]:
    members = defaultdict(list)
    for row in shuffled(rows):
        members[row[1]].append(row)
    return [members[label] for label in sorted(members)]


def _joined(parts: Iterable[Rows]) -> Rows:
    return shuffled(list(chain.from_iterable(parts)))
