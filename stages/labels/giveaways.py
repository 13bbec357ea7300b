"""Whether a short rule on surface tokens gives the labels away, so that a score means little."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weibo_mood.warehouse.audit import Sampled

SAMPLE_ROWS = 10_000

_FEWEST_ROWS_PER_TOKEN = 5
_FEWEST_ERRORS_SAVED = 15  # Fewer could be luck.
_TAG = re.compile(r"#[^#\s]{1,50}#?|@[\w-]{1,30}")
_WORD = re.compile(r"[a-z]+|\d+")
_CHARACTER_PAIR = re.compile(r"(?=([\u4e00-\u9fff]{2}))")

Row = tuple[set[str], str]


@dataclass(frozen=True)
class _Kind:
    name: str
    tokens: Callable[[Sampled], set[str]]
    most_rows: int
    most_tokens: int
    # Of the errors made by always guessing the commonest label, the share that a giveaway saves.
    errors_saved: float


def _words(row: Sampled) -> set[str]:
    return {*_WORD.findall(row.text.lower()), *_CHARACTER_PAIR.findall(row.text)}


_KINDS = (
    _Kind("emoticons", lambda row: set(row.emoticons), SAMPLE_ROWS, 60, 0.5),
    _Kind("hashtags and @names", lambda row: set(_TAG.findall(row.text)), SAMPLE_ROWS, 60, 0.5),
    # Words are honest evidence, unless a handful of them leaves next to nothing to learn.
    _Kind("a few words", _words, 1_500, 12, 0.8),
)


@dataclass(frozen=True)
class Giveaway:
    kind: str
    accuracy: float
    commonest_label_accuracy: float
    held_out_rows: int
    # A text gets the label of the first of these tokens that it has, or else `otherwise`.
    rule: dict[str, str]
    otherwise: str


def find_giveaway(learning: Sequence[Sampled], held_out: Sequence[Sampled]) -> Giveaway | None:
    """The first kind of token on which a rule, learnt from some rows, gets the others right."""
    if not (learning and held_out):
        return None
    for kind in _KINDS:
        rule, otherwise = _learn(
            [(kind.tokens(row), row.label) for row in learning[: kind.most_rows]], kind.most_tokens
        )
        judged = held_out[: kind.most_rows]
        right = sum(_guess(rule, otherwise, kind.tokens(row)) == row.label for row in judged)
        floor = max(Counter(row.label for row in judged).values())
        if right - floor >= max(_FEWEST_ERRORS_SAVED, kind.errors_saved * (len(judged) - floor)):
            rows = len(judged)
            return Giveaway(kind.name, right / rows, floor / rows, rows, rule, otherwise)
    return None


def _learn(rows: list[Row], most_tokens: int) -> tuple[dict[str, str], str]:
    """A decision list: take the surest token, set its rows aside, and go on with the rest."""
    places: dict[str, set[int]] = defaultdict(set)
    of_label: dict[str, set[int]] = defaultdict(set)
    for place, (tokens, label) in enumerate(rows):
        of_label[label].add(place)
        for token in tokens:
            places[token].add(place)
    left, rule = set(range(len(rows))), dict[str, str]()

    def commonest(among: set[int]) -> tuple[int, str]:
        return max((len(among & found), label) for label, found in of_label.items())

    while len(rule) < most_tokens:
        places = {
            token: remaining
            for token, found in places.items()
            if len(remaining := found & left) >= _FEWEST_ROWS_PER_TOKEN
        }
        if not places:
            break
        # Laplace's estimate, which prefers the commoner of two tokens that never err.
        _, best = max(((commonest(at)[0] + 1) / (len(at) + 2), t) for t, at in places.items())
        rule[best] = commonest(places[best])[1]
        left -= places[best]
    return rule, commonest(left or set(range(len(rows))))[1]


def _guess(rule: dict[str, str], otherwise: str, tokens: set[str]) -> str:
    return next((label for token, label in rule.items() if token in tokens), otherwise)
