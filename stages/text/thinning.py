"""Optional steps that thin a cleaned text down. None of them leaves it empty."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from weibo_mood.stages.text.words import shared_segmenter
from weibo_mood.text_settings import TextSettings

# An apostrophe inside a word stays, and so "don't" is still a negation.
_SYMBOL = re.compile(r"[^\w\s']|_|(?<![^\W_])'|'(?![^\W_])")
_LATIN_WORD = re.compile(r"(?<![a-z0-9'À-ɏ])[a-z]+(?:'[a-z]+)?(?![a-z0-9À-ɏ]|'[a-z])", re.I)
_CHINESE_RUN = re.compile(r"[\u4e00-\u9fff]+")
# Among shorter words, nearly any slang is one slip away from some other word.
_SHORTEST_TO_CORRECT = 4


def thin(text: str, settings: TextSettings) -> str:
    if settings.core_sentences:  # First, while the punctuation is still there.
        from weibo_mood.stages.text.core_sentences import core_sentences

        text = core_sentences(text, settings)
    if settings.drop_symbols:
        text = _spaced(_SYMBOL.sub(" ", text)) or text
    if settings.fix_spelling:
        text = _LATIN_WORD.sub(lambda found: _corrected(found[0]), text)
    if settings.drop_stop_words:
        text = _spaced(_without_stop_words(text)) or text
    return text


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _without_stop_words(text: str) -> str:
    def kept(word: str) -> str:
        return "" if word.lower() in _stop_words() else word

    text = _LATIN_WORD.sub(lambda found: kept(found[0]), text)
    return _CHINESE_RUN.sub(lambda run: "".join(map(kept, shared_segmenter().cut(run[0]))), text)


@lru_cache(maxsize=1 << 16)
def _corrected(word: str) -> str:
    from symspellpy import Verbosity

    speller = _speller()
    if len(word) < _SHORTEST_TO_CORRECT or "'" in word or not word.islower():
        return word
    # The commonest word near "dont" is "done", which would lose the negation.
    contraction = f"{word[:-1]}'{word[-1]}"
    if word not in speller.words and contraction in speller.words:
        return contraction
    return str(speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term)


@cache
def _speller() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=1)
    dictionary = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt")
    speller.load_dictionary(str(dictionary), 0, 1, encoding="utf-8-sig")
    return speller


@cache
def _stop_words() -> frozenset[str]:
    """No negation, contrast or word of degree is among them, as those carry mood."""
    return frozenset(files(__package__).joinpath("stop_words.txt").read_text("utf-8").split())
