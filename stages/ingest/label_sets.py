"""Labels as users write them, and the label set that a file's labels belong to."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from itertools import count

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.columns import listed

WELL_KNOWN = {
    "six-moods": {"angry", "fear", "happy", "neutral", "sad", "surprise"},
    "four-moods": {"anger", "disgust", "joy", "low"},
    "four-moods-zh": {"喜悦", "愤怒", "厌恶", "低落"},
    "eight-emotions": {
        *("anger", "disgust", "fear", "happiness", "like", "none", "sadness", "surprise")
    },
    "polarity": {"negative", "positive"},
}
KNOWN_WORDS = set().union(*WELL_KNOWN.values())

# In a batch up to this size, a label may be absent by chance. In a larger one it is by design.
SMALL_BATCH_ROWS = 500

# `none` is not among them: it is one of NLPCC's labels.
_NO_LABEL = {"", "nan", "null", "n/a", "#n/a"}
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_NOT_IN_A_NAME = re.compile(r"[^\w.-]+")
_LONGEST_NAME = 80


def normal_label(cell: str) -> str | None:
    label = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    label = label.strip("\u200b\ufeff ").rstrip(".。") or label
    if whole := _WHOLE_NUMBER.fullmatch(label):
        return whole[1]
    return None if label in _NO_LABEL else label


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def check_name(name: str) -> None:
    """The name becomes part of a `models:/` URI and of a folder's name."""
    if name != _as_name(name):
        raise InputError(
            f"A label set can't be called {name!r}: its name may hold letters, digits, dots, "
            f"- and _. Try --label-set {_as_name(name)}."
        )


def check_fit(name: str, labels: Collection[str], stored: Mapping[str, set[str]]) -> None:
    """Refuse to mix numbers with words: nothing says which number stands for which word."""
    present = stored.get(name)
    if present and _all_numbers(present) != _all_numbers(labels) and present.isdisjoint(labels):
        raise InputError(
            f"The label set {name} has the labels {listed(sorted(present))}, but these files have "
            f"{listed(sorted(labels))}. Write them as the set does, or name another --label-set."
        )


def choose_label_set(
    labels: set[str],
    rows: int,
    dataset: str,
    stored: Mapping[str, set[str]],
    of_dataset: list[str],
) -> str:
    """`stored` has the workspace's sets with their labels; `of_dataset` names those that this
    data set has already, newest first."""
    for name in of_dataset:
        if labels <= stored[name] or (_all_numbers(labels) and _all_numbers(stored[name])):
            return name
    if not _all_numbers(labels):
        for name, words in WELL_KNOWN.items():
            if labels == words and words >= stored.get(name, set()):
                equal = [other for other in stored if stored[other] == labels]
                return name if name in stored or not equal else equal[0]
        for name, words in stored.items():
            if labels == words:
                return name
        for name in of_dataset:  # A later copy may bring a label that the first one lacked.
            if 2 * len(labels & stored[name]) >= min(len(labels), len(stored[name])):
                return name
        wider = [name for name, words in stored.items() if labels <= words]
        if wider and rows <= SMALL_BATCH_ROWS:
            if len(wider) > 1:
                raise InputError(
                    f"The labels of {dataset} ({listed(sorted(labels))}) fit several label sets: "
                    f"{listed(sorted(wider))}. Name one, or a new one, with --label-set."
                )
            return wider[0]
    taken = {name.casefold() for name in [*stored, *WELL_KNOWN]}
    base = _as_name(dataset)
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _all_numbers(labels: Collection[str]) -> bool:
    return all(map(is_number, labels))


def _as_name(text: str) -> str:
    return _NOT_IN_A_NAME.sub("-", text)[:_LONGEST_NAME].strip(".-") or "labels"
