"""Word boundaries. Chinese ones are jieba's."""

import logging
import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jieba

_CHINESE_RUN_OR_WORD = re.compile(r"([\u4e00-\u9fff]+)|([^\W\u4e00-\u9fff]+(?:'[a-z]{1,2}\b)?|\S)")


def split_words(text: str) -> list[str]:
    """A mark is a word too. A text with no Chinese in it does not load jieba."""
    words: list[str] = []
    for chinese, other in _CHINESE_RUN_OR_WORD.findall(text):
        words += shared_segmenter().lcut(chinese) if chinese else [other]
    return words


def new_segmenter() -> "jieba.Tokenizer":
    """A private tokenizer: a user's dictionary added to it changes nobody else's words."""
    import jieba

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    # jieba's own cache is a file that all users share, and loads no faster than the dictionary.
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


@cache
def shared_segmenter() -> "jieba.Tokenizer":
    return new_segmenter()
