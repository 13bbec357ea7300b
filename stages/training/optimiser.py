"""AdamW with a rate for each layer that learns, and the schedule that scales those rates."""

import re
from collections import defaultdict

import torch

from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.recipes import Recipe

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_EMBEDDINGS = re.compile(r"embed|\.(words|positions|segments|norm|wte|wpe)\.")


def new_optimiser(network: Network, recipe: Recipe) -> torch.optim.AdamW:
    depth = network.config.get("num_hidden_layers") or network.config.get("n_layer", 1)
    frozen = int(depth * recipe.frozen_share)
    groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        if name.startswith("head."):
            rate = recipe.head_learning_rate
        elif frozen and _layers_above(name, depth) >= depth - frozen:
            parameter.requires_grad_(False)
            continue
        else:
            rate = recipe.learning_rate * recipe.layer_decay ** _layers_above(name, depth)
        groups[rate, recipe.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "lr": rate, "peak_lr": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ],
        fused=True,
    )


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
