"""Everything that a killed run needs to go on as if it had never stopped."""

from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor

from weibo_mood.durable import replacing
from weibo_mood.stages.models.network import Network

_FORMAT_VERSION = 1


@dataclass
class State:
    step: int = 0
    epochs: int = 0
    seconds: float = 0.0  # Spent on training steps alone.
    losses: list[float] = field(default_factory=list)
    dev_curve: list[tuple[int, float]] = field(default_factory=list)
    average: list[Tensor] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_dev_logits: Tensor = field(default_factory=Tensor)


def save_checkpoint(
    path: Path, state: State, network: Network, optimiser: torch.optim.Optimizer
) -> None:
    device = network.hardware.device
    contents = {
        "format": _FORMAT_VERSION,
        "state": vars(state),
        "network": network.state_dict(),
        "optimiser": optimiser.state_dict(),
        "random": {device.type: _generators(device).get_rng_state()},
    }
    with replacing(path) as temporary, temporary.open("wb") as file:
        torch.save(contents, file)


def resume(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> State:
    if not path.exists():
        return State()
    contents = torch.load(path, map_location="cpu", weights_only=True)
    if contents["format"] != _FORMAT_VERSION:
        return State()
    network.load_state_dict(contents["network"])
    for group in contents["optimiser"]["param_groups"]:  # It may have been saved under CUDA graphs.
        group.update(lr=float(group["lr"]), capturable=False)
    optimiser.load_state_dict(contents["optimiser"])
    device = network.hardware.device
    if device.type in contents["random"]:
        _generators(device).set_rng_state(contents["random"][device.type])
    return State(**contents["state"])


def _generators(device: torch.device) -> ModuleType:
    return torch if device.type == "cpu" else torch.get_device_module(device)
