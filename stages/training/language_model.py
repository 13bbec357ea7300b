"""Pre-trains ELMo on the task's text: each direction learns to predict its next token."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from weibo_mood.progress import log
from weibo_mood.stages.models.elmo import Elmo
from weibo_mood.stages.models.encoders import Pretrained
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed, Texts
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.variants import ELMO, MODEL_TYPES
from weibo_mood.stages.training.loop import teach
from weibo_mood.stages.training.task import Task
from weibo_mood.stages.training.vocabulary import of_characters

_SIZE, _DEPTH = 256, 2
_VOCABULARY = 20_000
_TEXTS_TO_READ, _MOST_EPOCHS = 100_000, 10
# The adaptive softmax spends its full width only on the commonest tokens.
_RANK_BANDS = (500, 2500)
_RECIPE = Recipe(
    batch_size=32, learning_rate=3e-3, head_learning_rate=3e-3, layer_decay=1, frozen_share=0
)


def learn_elmo(task: Task, checkpoint: Path) -> Pretrained:
    recipe, texts = task.variant.recipe, task.all_texts
    tokenizer = of_characters(texts, _VOCABULARY, "[START] $A [END]")
    words = tokenizer.get_vocab_size()
    config = {
        "model_type": MODEL_TYPES[ELMO],
        "vocab_size": words,
        "hidden_size": _SIZE,
        "num_hidden_layers": recipe.depth or _DEPTH,
        "dropout": 0.1,
    }
    elmo = Pretrained(Elmo(config), config, tokenizer)
    hardware = pick_hardware(recipe.device, recipe.precision)
    # The same for any head, so that one language model serves them all.
    network = Network(elmo, replace(task.variant, head="first-token"), 2, hardware)
    bands = [rank for rank in _RANK_BANDS if rank < words] or [words - 1]
    network.head = nn.AdaptiveLogSoftmaxWithLoss(_SIZE, words, bands, 2, head_bias=True)

    epochs = recipe.encoder_epochs or min(math.ceil(_TEXTS_TO_READ / len(texts)), _MOST_EPOCHS)
    plan = replace(
        _RECIPE, epochs=epochs, seed=recipe.seed, checkpoint_seconds=recipe.checkpoint_seconds
    )
    lesson = NextTokens(network.tokens.ids(texts))
    state = teach(network.to(hardware.device), lesson, plan, checkpoint)
    last_tenth = state.losses[-math.ceil(len(state.losses) / 10) :]
    log.info("ELMo: perplexity %.0f, over %d tokens.", math.exp(np.mean(last_tenth)), words)
    network.cpu()
    return elmo


class NextTokens:
    title = "ELMo"

    def __init__(self, ids: Texts) -> None:
        self.ids = ids

    def draw(self, rows: NDArray[np.int64]) -> tuple[Texts, Tensor]:
        """A text is its own target."""
        return [self.ids[row] for row in rows], torch.empty(len(rows), 0)

    def loss(self, network: Network, batch: Packed, targets: Tensor) -> Tensor:
        """Scaled so that the mean over texts is the loss for one token."""
        with network.hardware.autocast():
            ahead, back = network.encoder.layers(batch)[-1].float().chunk(2, 2)
        ids, pairs = batch.pad(batch.ids), batch.mask[:, 1:]
        states = torch.cat([ahead[:, :-1][pairs], back[:, 1:][pairs]])
        wanted = torch.cat([ids[:, 1:][pairs], ids[:, :-1][pairs]])
        return network.head(states, wanted).loss * len(targets)
