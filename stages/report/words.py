"""The words that set one group of texts apart, and the texts that show them best."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.text.clean import clean
from weibo_mood.stages.text.words import new_segmenter
from weibo_mood.text_settings import TextSettings

_EMOTICON = re.compile(r"(\[[^\[\]\s]{1,12}\])")
# A letter and something more: a lone character is mostly a scrap of a word that jieba lacks.
_WORD = re.compile(r"[^\W\d_].|.[^\W\d_]")
_LONGEST_WORD = 20
_FEWEST_TEXTS = 3
_SMALLEST_Z = 2.0
_SMALLEST_RATIO = 1.5
_PRIOR_TEXTS = 20
_READABLE_LENGTHS = range(10, 141)


@dataclass(frozen=True)
class Passage:
    text_id: int
    confidence: float
    length: int
    words: frozenset[str]


@dataclass(frozen=True)
class Word:
    """`share` of the group's texts hold it, against `elsewhere` of the others."""

    word: str
    z: float
    share: float
    elsewhere: float


class Vocabulary:
    def __init__(
        self, settings: TextSettings, user_words: Iterable[str] = (), stop_words: Iterable[str] = ()
    ) -> None:
        # A user's words must be spelt as cleaning leaves them in the texts.
        own, unwanted = (
            {clean(word, settings).lower() for word in words} - {""}
            for words in (user_words, stop_words)
        )
        listed = files(__package__).joinpath("stop_words.txt").read_text("utf-8").split()
        self._stop_words = (set(listed) - own) | unwanted
        self._own_words = own
        self._segmenter = new_segmenter()
        for word in sorted(own):
            self._segmenter.add_word(word)

    def words(self, text: str) -> frozenset[str]:
        parts = _EMOTICON.split(text.lower())
        found = set(self._segmenter.cut(" ".join(parts[::2]))) - self._stop_words
        kept = {word for word in found if _WORD.search(word) and len(word) <= _LONGEST_WORD}
        return frozenset(kept | (found & self._own_words) | (set(parts[1::2]) - self._stop_words))


def read_words(path: Path) -> list[str]:
    """The first word of each line: in a jieba dictionary, a frequency and a tag may follow."""
    return [line.split()[0] for line in Source(path).lines() if line.strip()]


def distinctive_words(
    groups: Mapping[str, Sequence[Passage]], sizes: Mapping[str, int] | None = None
) -> dict[str, list[Word]]:
    """Each group's words, by the z-score of their log-odds against the other groups.

    A word counts once in a text, and a prior pulls rare words to the common rate. `sizes` are the
    numbers of texts that the groups were sampled from."""
    counts = {
        name: Counter(word for passage in passages for word in passage.words)
        for name, passages in groups.items()
    }
    everywhere: Counter[str] = sum(counts.values(), Counter())
    texts = sum(map(len, groups.values()))
    weights = {name: sizes[name] / len(group) if sizes else 1 for name, group in groups.items()}
    ranked: dict[str, list[Word]] = {}
    for name, own in counts.items():
        inside, outside = len(groups[name]), texts - len(groups[name])
        others = [other for other in groups if other != name]
        stood_for = sum(weights[other] * len(groups[other]) for other in others)
        found = []
        for word, count in own.items():
            if count < _FEWEST_TEXTS or not outside or everywhere[word] == texts:
                continue
            elsewhere = sum(weights[other] * counts[other][word] for other in others) / stood_for
            z = _z_score(count, inside, elsewhere * outside, outside)
            if z >= _SMALLEST_Z and count / inside >= _SMALLEST_RATIO * elsewhere:
                found.append(Word(word, z, count / inside, elsewhere))
        ranked[name] = sorted(found, key=lambda word: (-word.z, word.word))
    return ranked


def _z_score(first: float, first_texts: int, second: float, second_texts: int) -> float:
    rate = (first + second) / (first_texts + second_texts)
    held, lacked = max(0.5, _PRIOR_TEXTS * rate), max(0.5, _PRIOR_TEXTS * (1 - rate))
    a, b = first + held, first_texts - first + lacked
    c, d = second + held, second_texts - second + lacked
    return math.log(a * d / (b * c)) / math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)


def typical_texts(passages: Sequence[Passage], words: Sequence[Word], count: int) -> list[int]:
    """Texts that the model is sure of and that use the group's words, each in its own way."""
    worth = {word.word: word.z for word in words}

    def merit(passage: Passage) -> tuple[bool, float]:
        shown = math.fsum(worth.get(word, 0) for word in passage.words)
        density = (1 + shown) / math.sqrt(len(passage.words) + 5)
        return passage.length in _READABLE_LENGTHS, density * passage.confidence**2

    left = list(passages)
    chosen: list[int] = []
    while left and len(chosen) < count:
        best = max(left, key=merit)
        chosen.append(best.text_id)
        worth = {word: z for word, z in worth.items() if word not in best.words}
        left = [p for p in left if p is not best and not _alike(p.words, best.words)]
    return chosen


def _alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return len(first & second) >= 0.6 * len(first | second)
