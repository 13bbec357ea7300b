"""A vocabulary from the task's own text, for an encoder that starts from nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

UNKNOWN = "[UNK]"
# Rarer words are read as unknown, which gives that token something to learn from.
_FEWEST_USES = 2


def commonest(words: Iterable[str], most: int, special: Iterable[str] = ()) -> Tokenizer:
    """Numbered by falling frequency, after the special tokens."""
    common = (word for word, uses in Counter(words).most_common(most) if uses >= _FEWEST_USES)
    known = dict.fromkeys([UNKNOWN, *special, *common])
    return Tokenizer(models.WordLevel({word: n for n, word in enumerate(known)}, UNKNOWN))


def of_characters(texts: Sequence[str], most: int, template: str) -> Tokenizer:
    """Chinese characters, marks and Latin words. `template` puts special tokens around $A."""
    special = [token for token in template.split() if token != "$A"]
    normalizer = normalizers.BertNormalizer(lowercase=False)
    splitter = pre_tokenizers.BertPreTokenizer()
    pieces = (splitter.pre_tokenize_str(normalizer.normalize_str(text)) for text in texts)
    tokenizer = commonest((word for text in pieces for word, _ in text), most, special)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor = processors.TemplateProcessing(
        single=template, special_tokens=[(token, tokenizer.token_to_id(token)) for token in special]
    )
    return tokenizer
