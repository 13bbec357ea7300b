"""How text is cleaned and cut. Each saved model carries the settings that it was trained with."""

from dataclasses import dataclass

from weibo_mood.errors import InputError

_SMALLEST_BUDGET = 8


@dataclass(frozen=True)
class TextSettings:
    max_tokens: int = 128
    max_chars: int | None = None
    drop_repost_chain: bool = True
    # A repost's chain is dropped only if its author wrote at least this much.
    min_own_chars: int = 6
    drop_markup: bool = True
    drop_links: bool = True
    drop_mentions: bool = True
    drop_boilerplate: bool = True
    name_emoji: bool = True
    simplify: bool = True
    normalise: bool = True
    # Unset, training decides it from its texts. English gets English cleaning and encoders.
    english: bool | None = None
    drop_symbols: bool = False
    fix_spelling: bool = False
    drop_stop_words: bool = False
    # Keep only this many sentences: the most central ones, by this Sentence-BERT model.
    core_sentences: int | None = None
    sentence_encoder: str | None = None

    def __post_init__(self) -> None:
        for name in ("max_tokens", "max_chars"):
            budget = getattr(self, name)
            if budget is not None and budget < _SMALLEST_BUDGET:
                raise InputError(f"{name} is {budget}. Set it to {_SMALLEST_BUDGET} or more.")
        if self.core_sentences is not None and self.core_sentences < 1:
            raise InputError(f"core_sentences is {self.core_sentences}. Set it to 1 or more.")
