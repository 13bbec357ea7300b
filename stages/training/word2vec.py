"""Word2Vec, learnt from the task's text by gensim."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import pre_tokenizers

from weibo_mood.progress import progress
from weibo_mood.stages.models.tokens import READS_WORDS, Tokens
from weibo_mood.stages.models.variants import MODEL_TYPES, WORD2VEC
from weibo_mood.stages.text.words import split_words
from weibo_mood.stages.training.task import Task
from weibo_mood.stages.training.vocabulary import UNKNOWN, commonest

_WIDTH = 200
_VOCABULARY = 50_000
# A small corpus needs more than the usual five passes.
_WORDS_TO_READ, _FEWEST_EPOCHS, _MOST_EPOCHS = 5_000_000, 5, 40
_SPREAD = 0.5


def learn_word2vec(task: Task) -> tuple[Tokens, NDArray[np.float32]]:
    """The vocabulary, and a vector for each of its words."""
    from gensim.models import Word2Vec

    recipe, texts = task.variant.recipe, task.all_texts
    sentences = []
    with progress("Finding words", len(texts)) as advance:
        for text in texts:
            sentences.append(split_words(text))
            advance(1)
    tokenizer = commonest((word for words in sentences for word in words), _VOCABULARY)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    numbers = tokenizer.get_vocab()
    for words in sentences:
        words[:] = (word if word in numbers else UNKNOWN for word in words)

    needed = math.ceil(_WORDS_TO_READ / sum(map(len, sentences)))
    epochs = recipe.encoder_epochs or min(max(_FEWEST_EPOCHS, needed), _MOST_EPOCHS)
    # With more than one worker, the seed would not decide the result.
    model = Word2Vec(vector_size=_WIDTH, sg=1, min_count=1, workers=1, seed=recipe.seed % 2**32)
    model.build_vocab(sentences)
    with progress("Training Word2Vec", epochs * len(texts)) as advance:
        shown = _Shown(sentences, advance)
        model.train(shown, total_examples=len(texts), epochs=epochs)

    learnt = model.wv.vectors - model.wv.vectors.mean(0)
    vectors = np.zeros((len(numbers), _WIDTH), np.float32)
    vectors[[numbers[word] for word in model.wv.index_to_key]] = learnt
    vectors *= _SPREAD / (learnt.std() or 1)
    config = {
        "model_type": MODEL_TYPES[WORD2VEC],
        "vocab_size": len(numbers),
        "hidden_size": _WIDTH,
        "dropout": 0.3,
        READS_WORDS: True,
    }
    return Tokens(tokenizer, config, task.variant.text.max_tokens), vectors


class _Shown:
    """gensim reads this once for each epoch."""

    def __init__(self, sentences: list[list[str]], advance: Any) -> None:
        self._sentences, self._advance = sentences, advance

    def __iter__(self) -> Any:
        for words in self._sentences:
            yield words
            self._advance(1)
