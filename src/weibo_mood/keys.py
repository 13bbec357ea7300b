"""A text's key, which decides its split and records what a model has learnt from.

Warehouses and saved models store keys, so this normal form is frozen: changing it is a migration.
"""

import re
import unicodedata
from hashlib import blake2b

_IGNORED = re.compile(r"https?://[!-~]+|[\s\u200b-\u200d\ufeff]+")
_PIECE = 1024  # NFKC takes quadratic time on a long run of accents.
_WIDE_MARKS = [
    (mark, unicodedata.normalize("NFKC", mark)) for mark in "，！：？（）…～；\xa0\u3000"
]


def digest(text: str) -> int:
    """An unsigned 64-bit digest of exactly this text."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def text_key(raw: str) -> int:
    """The same number for copies that differ only in width, case, spacing or links."""
    for mark, normal in _WIDE_MARKS:  # NFKC is several times quicker with nothing left to change.
        raw = raw.replace(mark, normal)
    return digest(_IGNORED.sub("", _nfkc(raw).lower()))


def _nfkc(text: str) -> str:
    if len(text) <= _PIECE:
        return unicodedata.normalize("NFKC", text)
    return "".join(_nfkc(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
