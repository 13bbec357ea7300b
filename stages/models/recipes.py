"""Recipes: every training setting and its default. `--set KEY=VALUE` changes any of them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from weibo_mood.errors import InputError

_MOST_AUTOMATIC_EPOCHS = 10


@dataclass(frozen=True)
class Recipe:
    # Unset, it is 2, or on little data as many as `min_steps` takes.
    epochs: int | None = None
    min_steps: int = 150
    batch_size: int = 32
    learning_rate: float = 6e-5
    head_learning_rate: float = 3e-4
    # Each encoder layer learns at this share of the rate of the layer above it.
    layer_decay: float = 0.9
    # This share of the encoder's layers, from the bottom and with the embeddings, stays as it is.
    # A third spares a quarter of the work, on the layers that fine-tuning changes least.
    frozen_share: float = 0.34
    warmup: float = 0.1
    weight_decay: float = 0.01
    dropout: float = 0.1
    max_gradient_norm: float = 1.0
    optimiser: Literal["adamw", "lamb"] = "adamw"
    # Keep only this many of the encoder's layers, from the bottom.
    depth: int | None = None
    # Noise added once to the encoder's weights: its kind, its size and its Hurst exponent.
    noise: Literal["none", "fgn", "white", "uniform"] = "none"
    noise_scale: float = 0.15
    hurst: float = 0.8
    # Epochs of masked-language training on the workspace's text, before fine-tuning.
    pretrain_epochs: int = 0
    # Passes over the text by which Word2Vec or ELMo is learnt. Unset, little text gets more.
    encoder_epochs: int | None = None
    # The most unlabelled texts to pre-train on or to learn from a teacher on: the newest.
    pool_size: int = 500_000
    # The length of the step against the embeddings' gradient, in adversarial training (FGM).
    adversarial: float = 0
    # The weights that are kept are a moving average over about this share of the steps.
    averaging: float = 0
    # A class weighs its rarity to this power: 0 weighs rows alike, and 1 weighs classes alike.
    balance: float = 0
    # A teacher's logits are divided by this, which shows a student more of its doubts.
    softness: float = 2
    # Above 1, the model is an ensemble of this many seeds.
    seeds: int = 1
    seed: int = 0
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    checkpoint_seconds: float = 300

    def __post_init__(self) -> None:
        for name in (
            *("epochs", "batch_size", "learning_rate", "layer_decay", "max_gradient_norm"),
            *("depth", "pool_size", "softness", "seeds", "hurst", "encoder_epochs"),
        ):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} is {value}. Set it above 0.")
        for name in (
            *("head_learning_rate", "weight_decay", "seed", "noise_scale", "pretrain_epochs"),
            *("adversarial", "balance"),
        ):
            if not (value := getattr(self, name)) >= 0:
                raise InputError(f"{name} is {value}. Set it to 0 or more.")
        for name in ("warmup", "dropout", "averaging", "hurst"):
            if not 0 <= (value := getattr(self, name)) < 1:
                raise InputError(f"{name} is {value}. Set it to at least 0 and under 1.")
        if not 0 <= self.frozen_share <= 1:
            raise InputError(f"frozen_share is {self.frozen_share}. Set it from 0 to 1.")

    def epochs_for(self, steps_per_epoch: int) -> int:
        needed = math.ceil(self.min_steps / steps_per_epoch)
        return self.epochs or min(max(2, needed), _MOST_AUTOMATIC_EPOCHS)


# Every layer learns, and at one rate.
_PLAIN = Recipe(layer_decay=1, frozen_share=0)
# LAMB's rate is a share of each tensor's size, and BERT's weights are about 1/25.
LAMB_RATE_PER_ADAM_RATE = 25

RECIPES = {
    "default": Recipe(),
    "quick": Recipe(epochs=1),
    "best": Recipe(epochs=3, adversarial=1, balance=0.5),
    "student": Recipe(learning_rate=1e-3, head_learning_rate=1e-3, layer_decay=1, frozen_share=0),
    "distil": Recipe(
        epochs=3,
        batch_size=128,
        learning_rate=3e-3,
        head_learning_rate=3e-3,
        layer_decay=1,
        frozen_share=0,
        warmup=0.03,
    ),
    "word2vec": replace(_PLAIN, epochs=8, learning_rate=1e-3, head_learning_rate=2e-3, dropout=0.5),
    "elmo": replace(
        _PLAIN,
        epochs=5,
        learning_rate=5e-4,
        head_learning_rate=1e-3,
        dropout=0.4,
        pool_size=100_000,
    ),
    # The papers' own. docs/papers.md says which of the values each paper gives.
    "bert-textcnn": replace(
        _PLAIN, epochs=5, learning_rate=4e-4, head_learning_rate=4e-4, weight_decay=0, dropout=0.4
    ),
    "roberta": replace(_PLAIN, epochs=3, learning_rate=1e-5, head_learning_rate=1e-5),
    "fgntune": replace(_PLAIN, epochs=3, learning_rate=3e-5, noise="fgn"),
    "bert-bilstm-attention": replace(
        _PLAIN,
        epochs=4,
        batch_size=64,
        optimiser="lamb",
        learning_rate=7.5e-4,
        head_learning_rate=7.5e-3,
        dropout=0.5,
    ),
}
