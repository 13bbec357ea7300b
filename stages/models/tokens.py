"""From prepared texts to token ids."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tokenizers import Tokenizer

from weibo_mood.durable import write_json
from weibo_mood.stages.text.truncate import head_size
from weibo_mood.stages.text.words import split_words

T = TypeVar("T")

ENCODER_CONFIG = "encoder.json"
TOKENIZER = "tokenizer.json"
# In a config: the tokenizer knows whole words, and needs spaces between them.
READS_WORDS = "reads_words"


class Tokens:
    """An encoder's tokenizer and config, and the most tokens that a text may have."""

    def __init__(self, tokenizer: Tokenizer, config: Mapping[str, Any], max_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        self.tokenizer, self.config = tokenizer, dict(config)
        self.budget = min(max_tokens, _longest_input(config) or max_tokens)

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> "Tokens":
        tokenizer = Tokenizer.from_buffer((folder / TOKENIZER).read_bytes())
        return cls(tokenizer, json.loads((folder / ENCODER_CONFIG).read_bytes()), max_tokens)

    def save(self, folder: Path) -> None:
        write_json(folder / ENCODER_CONFIG, self.config)
        (folder / TOKENIZER).write_text(self.tokenizer.to_str(), encoding="utf-8")

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        if self.config.get(READS_WORDS):
            texts = [" ".join(split_words(text)) for text in texts]
        return [self.cut(encoded.ids) for encoded in self.tokenizer.encode_batch_fast(list(texts))]

    def cut(self, tokens: list[T]) -> list[T]:
        """Word pieces can exceed the text stage's count, so head and tail are kept here too."""
        if len(tokens) <= self.budget:
            return tokens
        head = head_size(self.budget)
        return tokens[:head] + tokens[head - self.budget :]


def _longest_input(config: Mapping[str, Any]) -> int | None:
    """How many tokens the encoder has positions for, where it has a limit."""
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    # RoBERTa and its kin spend their first two positions on padding.
    return positions - 2 if positions and "roberta" in config["model_type"] else positions
