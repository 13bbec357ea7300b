"""LAMB (You et al., 2020): Adam's direction, in a step that is a share of each tensor's norm."""

from typing import Any

import torch

_FIRST_DECAY, _SECOND_DECAY, _EPSILON = 0.9, 0.999, 1e-6


class Lamb(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"weight_decay": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if weights := [p for p in group["params"] if p.grad is not None]:
                self._update(weights, group)

    def _update(self, weights: list[Any], group: dict[str, Any]) -> None:
        for p in weights:
            if not self.state[p]:
                self.state[p] = {"first": torch.zeros_like(p), "second": torch.zeros_like(p)}
        group["steps"] = steps = group.get("steps", 0) + 1
        gradients = [p.grad for p in weights]
        first, second = ([self.state[p][name] for p in weights] for name in ("first", "second"))
        torch._foreach_lerp_(first, gradients, 1 - _FIRST_DECAY)
        torch._foreach_mul_(second, _SECOND_DECAY)
        torch._foreach_addcmul_(second, gradients, gradients, 1 - _SECOND_DECAY)

        spreads = torch._foreach_div(second, 1 - _SECOND_DECAY**steps)
        torch._foreach_sqrt_(spreads)
        torch._foreach_add_(spreads, _EPSILON)
        directions = torch._foreach_div(first, 1 - _FIRST_DECAY**steps)
        torch._foreach_div_(directions, spreads)
        torch._foreach_add_(directions, weights, alpha=group["weight_decay"])

        sizes, lengths = (torch.stack(torch._foreach_norm(x)) for x in (weights, directions))
        trust = torch.where((sizes > 0) & (lengths > 0), sizes / lengths, 1)
        torch._foreach_mul_(directions, trust.unbind())
        torch._foreach_add_(weights, directions, alpha=-group["lr"])
