"""Tells English texts from Chinese ones."""

import re
from collections.abc import Iterable

_NOT_THE_AUTHORS = re.compile(r"https?://[!-~]+|@[\w\-]+|</?[a-z][^<>]{0,500}>|&#?\w{2,8};")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_OTHER_LETTER = re.compile(r"[^\W\d_A-Za-z]")
_ENOUGH_CHARACTERS = 500
_ENGLISH_SHARE = 2 / 3


def is_english(texts: Iterable[str]) -> bool:
    """Whether two in three of the texts that have letters are mostly Latin words."""
    votes = []
    for text in texts:
        own = _NOT_THE_AUTHORS.sub(" ", text[:_ENOUGH_CHARACTERS])
        latin, other = len(_LATIN_WORD.findall(own)), len(_OTHER_LETTER.findall(own))
        if latin or other:
            votes.append(latin > other)
    return bool(votes) and sum(votes) >= _ENGLISH_SHARE * len(votes)
