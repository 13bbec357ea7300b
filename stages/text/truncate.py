"""Cuts the middle out of a long text: how it opens and how it ends carry most of the mood."""

import re
from collections.abc import Sequence

from weibo_mood.stages.text.words import shared_segmenter
from weibo_mood.text_settings import TextSettings

SPECIAL_TOKENS = 2

# A token as Chinese BERT counts them, short of splitting rare Latin words into pieces.
_TOKEN = re.compile(r"[A-Za-z0-9]{1,100}|\S")
_WORD_CONTEXT = 8


def truncate(text: str, settings: TextSettings) -> str:
    budget = settings.max_tokens - SPECIAL_TOKENS
    if len(text) > budget:
        text = _head_and_tail(text, [token.start() for token in _TOKEN.finditer(text)], budget)
    if settings.max_chars is not None:
        text = _head_and_tail(text, range(len(text)), settings.max_chars)
    return text


def head_size(budget: int) -> int:
    """How much of a budget goes to the opening; the rest goes to the ending."""
    return budget // 2


def _head_and_tail(text: str, starts: Sequence[int], budget: int) -> str:
    """`starts` holds where each counted unit begins."""
    if len(starts) <= budget:
        return text
    head = head_size(budget)
    tail = budget - head - 1  # One is spent on the space that joins the two.
    head_end = _word_at(text, starts[head])[0]
    word_start, word_end = _word_at(text, starts[-tail])
    tail_start = word_start if word_start == starts[-tail] else word_end
    return f"{text[:head_end].rstrip()} {text[tail_start:].lstrip()}"


def _word_at(text: str, position: int) -> tuple[int, int]:
    """The span of the word at a position. Only a window is segmented, which keeps it quick."""
    offset = max(0, position - _WORD_CONTEXT)
    window = text[offset : position + _WORD_CONTEXT]
    for _, start, end in shared_segmenter().tokenize(window, HMM=False):
        # A word that reaches the window's edge may go on past it, or be all that would be kept.
        if 0 < start <= position - offset < end < len(window):
            return offset + start, offset + end
    return position, position + 1
