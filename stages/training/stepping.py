"""One step of training: the gradient, an adversarial one beside it, and the update."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Packed, Texts
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.training.lessons import Lesson


class Stepper:
    def __init__(
        self,
        network: Network,
        optimiser: torch.optim.Optimizer,
        lesson: Lesson,
        recipe: Recipe,
        batch_size: int,
    ) -> None:
        self.network, self.optimiser, self.lesson, self.recipe = network, optimiser, lesson, recipe
        self.batch_size = batch_size
        self._at_once = batch_size

    def step(self, texts: Texts, targets: Tensor) -> Tensor:
        """Returns the loss per text. Out of memory, it adds up the gradients of smaller batches."""
        while (loss := self._accumulate(texts, targets)) is None:
            self.optimiser.zero_grad()
            torch.cuda.empty_cache()
            if self._at_once == 1:
                raise WeiboMoodError(
                    "The GPU's memory can't hold even one text. Lower max_tokens or depth, or "
                    "train with --set device=cpu."
                )
            self._at_once = math.ceil(self._at_once / 2)
            log.info(
                "Out of GPU memory: now %d texts at a time, to the same effect.", self._at_once
            )
        self.update()
        return loss

    def _accumulate(self, texts: Texts, targets: Tensor) -> Tensor | None:
        device = self.network.hardware.device
        parts = [slice(at, at + self._at_once) for at in range(0, len(texts), self._at_once)]
        try:
            losses = [self.learn(Packed.of(texts[p], device), targets[p].to(device)) for p in parts]
        except torch.OutOfMemoryError:
            return None  # The traceback holds the activations, so they are freed only after this.
        return torch.stack(losses).sum()

    def learn(self, batch: Packed, targets: Tensor) -> Tensor:
        def backward() -> Tensor:
            loss = self.lesson.loss(self.network, batch, targets) / self.batch_size
            loss.backward()
            return loss.detach()

        if not self.recipe.adversarial:
            return backward()
        with _nudged_embeddings(self.network, None) as nudges:
            loss = backward()
        gradient = nudges[0].grad
        assert gradient is not None
        worst = gradient * (self.recipe.adversarial / gradient.norm().clamp(min=1e-12))
        with _nudged_embeddings(self.network, worst):
            backward()
        return loss

    def update(self) -> None:
        learning = [p for group in self.optimiser.param_groups for p in group["params"]]
        norm = nn.utils.get_total_norm([p.grad for p in learning if p.grad is not None])
        limit = self.recipe.max_gradient_norm
        # Scaling is a pass over every gradient, and a CPU can see for free when none is needed.
        if norm.device.type != "cpu" or not norm <= limit:
            nn.utils.clip_grads_with_norm_(learning, limit, norm)
        self.optimiser.step()
        self.optimiser.zero_grad()


@contextmanager
def _nudged_embeddings(network: Network, nudge: Tensor | None) -> Iterator[list[Tensor]]:
    """Add `nudge` to the word embeddings' output; with None, zeros that record their gradient."""
    added: list[Tensor] = []

    def add(_: nn.Module, __: object, embedded: Tensor) -> Tensor:
        added.append(torch.zeros_like(embedded, requires_grad=True) if nudge is None else nudge)
        return embedded + added[-1]

    words = next(part for part in network.encoder.modules() if isinstance(part, nn.Embedding))
    with words.register_forward_hook(add):
        yield added
