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

    def __post_init__(self) -> None:
        for name in ("max_tokens", "max_chars"):
            budget = getattr(self, name)
            if budget is not None and budget < _SMALLEST_BUDGET:
                raise InputError(f"{name} is {budget}. Set it to {_SMALLEST_BUDGET} or more.")
