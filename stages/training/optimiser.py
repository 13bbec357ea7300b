"""An optimiser with a rate for each layer that learns, and the schedule that scales those rates."""

import re
from collections import defaultdict

import torch

from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.training.lamb import Lamb

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_EMBEDDINGS = re.compile(r"embed|\.(words|positions|segments|norm|wte|wpe)\.")
# ELMo's mix of layers is not pre-trained, and learns as the head does.
_NEW_TO_THE_TASK = ("head.", "encoder.layer_mix.")


def new_optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    depth = network.config.get("num_hidden_layers") or network.config.get("n_layer", 1)
    frozen = int(depth * recipe.frozen_share)
    groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        if name.startswith(_NEW_TO_THE_TASK):
            rate = recipe.head_learning_rate
        elif frozen and _layers_above(name, depth) >= depth - frozen:
            parameter.requires_grad_(False)
            continue
        else:
            rate = recipe.learning_rate * recipe.layer_decay ** _layers_above(name, depth)
        groups[rate, recipe.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    settings = [
        {"params": parameters, "lr": rate, "peak_lr": rate, "weight_decay": decay}
        for (rate, decay), parameters in groups.items()
    ]
    return Lamb(settings) if recipe.optimiser == "lamb" else torch.optim.AdamW(settings, fused=True)


def set_rates(optimiser: torch.optim.Optimizer, step: int, steps: int, warmup: float) -> None:
    """Rise in a line to the peak, then fall in a line towards zero."""
    rising = max(1, round(steps * warmup))
    share = min((step + 1) / rising, (steps - step) / max(1, steps - rising))
    for group in optimiser.param_groups:
        if isinstance(group["lr"], torch.Tensor):  # A CUDA graph reads it in place.
            group["lr"].fill_(group["peak_lr"] * share)
        else:
            group["lr"] = group["peak_lr"] * share


def _layers_above(name: str, depth: int) -> int:
    if number := _LAYER_NUMBER.search(name):
        return max(0, depth - 1 - int(number[1]))
    return depth if _EMBEDDINGS.search(name) else 0
