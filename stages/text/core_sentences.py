"""Keeps the sentences that are nearest to what the whole text says, by Sentence-BERT."""

import re
from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor

from weibo_mood.errors import WeiboMoodError
from weibo_mood.stages.models.encoders import load_pretrained
from weibo_mood.stages.models.packing import Packed
from weibo_mood.stages.models.tokens import Tokens
from weibo_mood.text_settings import TextSettings

_FOR_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_FOR_CHINESE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# After a sentence's last mark. A full stop needs a space after it, and so 3.5 stays whole.
_SENTENCE_END = re.compile(r"(?<=[。！？])(?![。！？!?\"'）)])|(?<=[.!?])(?= )")
_WORD = re.compile(r"\w")
_TOKENS_PER_SENTENCE = 128
_SENTENCES_AT_ONCE = 32


def core_sentences(text: str, settings: TextSettings) -> str:
    """They stay in their order."""
    assert settings.core_sentences
    model = settings.sentence_encoder or (_FOR_ENGLISH if settings.english else _FOR_CHINESE)
    return _core(text, settings.core_sentences, model)


# A text is prepared again for each variant and each evaluation.
@lru_cache(maxsize=1 << 16)
def _core(text: str, count: int, model: str) -> str:
    sentences = [part for part in _SENTENCE_END.split(text) if _WORD.search(part)]
    if len(sentences) <= count:
        return text
    starts = range(0, len(sentences), _SENTENCES_AT_ONCE)
    vectors = torch.cat([_embed(sentences[at : at + _SENTENCES_AT_ONCE], model) for at in starts])
    nearest = (vectors @ vectors.mean(0)).argsort(descending=True, stable=True)[:count]
    return "".join(sentences[n] for n in sorted(nearest.tolist())).strip()


def _embed(sentences: list[str], model: str) -> Tensor:
    """Each sentence's mean token, at length 1."""
    encoder, tokens = _load(model)
    with torch.no_grad():
        hidden = encoder(Packed.of(tokens.ids(sentences), torch.device("cpu")))
    return torch.nn.functional.normalize(hidden.sum(1))


@cache
def _load(model: str) -> tuple[Any, Tokens]:
    try:
        loaded = load_pretrained(model)
    except WeiboMoodError as error:
        raise type(error)(
            str(error).replace("--encoder", "the setting sentence_encoder")
        ) from error
    return loaded.encoder.eval(), Tokens(loaded.tokenizer, loaded.config, _TOKENS_PER_SENTENCE)
