"""A vocabulary from the task's own text, for an encoder that starts from nothing."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models

UNKNOWN = "[UNK]"
# Rarer words are read as unknown, which gives that token something to learn from.
_FEWEST_USES = 2


def commonest(words: Iterable[str], most: int, special: Iterable[str] = ()) -> Tokenizer:
    """Numbered by falling frequency, after the special tokens."""
    common = (word for word, uses in Counter(words).most_common(most) if uses >= _FEWEST_USES)
    known = dict.fromkeys([UNKNOWN, *special, *common])
    return Tokenizer(models.WordLevel({word: n for n, word in enumerate(known)}, UNKNOWN))
