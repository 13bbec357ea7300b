"""Chinese word boundaries, by jieba."""

import logging
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jieba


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
