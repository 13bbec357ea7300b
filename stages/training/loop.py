"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log, progress
from weibo_mood.stages.models.bert import PackedBert
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.training.checkpoint import State, resume, save_checkpoint
from weibo_mood.stages.training.cuda_graphs import GraphedStepper, can_be_captured
from weibo_mood.stages.training.lessons import Lesson
from weibo_mood.stages.training.optimiser import new_optimiser, set_rates
from weibo_mood.stages.training.stepping import Stepper

# Reading a loss makes the CPU wait for the GPU.
_STEPS_BETWEEN_READINGS = 16
_BATCHES_SORTED_TOGETHER = 20


def teach(
    network: Network,
    lesson: Lesson,
    recipe: Recipe,
    checkpoint: Path,
    after_epoch: Callable[[State], None] | None = None,
) -> State:
    """Train the network in place, going on from the checkpoint if there is one."""
    optimiser = new_optimiser(network, recipe)
    state = resume(checkpoint, network, optimiser)
    learning = [p for group in optimiser.param_groups for p in group["params"]]
    if recipe.averaging:
        state.average = [
            p.detach().to(network.hardware.device, copy=True) for p in state.average or learning
        ]

    count = len(lesson.ids)
    steps_per_epoch = math.ceil(count / recipe.batch_size)
    state.epochs = recipe.epochs_for(steps_per_epoch)
    shuffler = np.random.default_rng(recipe.seed)
    # Packed BERT spends nothing on padding, so it can afford batches that are wholly random.
    lengths = None if isinstance(network.encoder, PackedBert) else [len(t) for t in lesson.ids]
    batches = [
        rows
        for _ in range(state.epochs)
        for rows in _epoch(count, steps_per_epoch, lengths, shuffler)
    ]
    plain = Stepper(network, optimiser, lesson, recipe, max(map(len, batches)))
    stepper = GraphedStepper(plain) if can_be_captured(plain) else plain
    log.info("%s: %d texts, %d epochs, on %s.", lesson.title, count, state.epochs, network.hardware)
    if state.step:
        log.info("%s: resuming at step %d of %d.", lesson.title, state.step, len(batches))

    saved_at, unread = time.monotonic(), []
    done = sum(map(len, batches[: state.step]))
    network.train()
    with progress(f"Training {lesson.title}", state.epochs * count, done=done) as advance:
        for rows in batches[state.step :]:
            started = time.perf_counter()
            set_rates(optimiser, state.step, len(batches), recipe.warmup)
            unread.append(stepper.step(*lesson.draw(rows)))
            state.step += 1
            if state.average:
                span = max(1, min(state.step, recipe.averaging * len(batches)))
                torch._foreach_lerp_(state.average, [p.detach() for p in learning], 1 / span)
            epoch_ends = state.step % steps_per_epoch == 0
            saving = time.monotonic() - saved_at >= recipe.checkpoint_seconds
            if epoch_ends or saving or len(unread) == _STEPS_BETWEEN_READINGS:
                state.losses += torch.stack(unread).tolist()
                stop_unless_finite(sum(state.losses[-len(unread) :]), state)
                unread.clear()
            state.seconds += time.perf_counter() - started
            advance(len(rows))
            if epoch_ends and after_epoch:
                with _swapped(learning, state.average):
                    after_epoch(state)
                network.train()
            if saving:
                save_checkpoint(checkpoint, state, network, optimiser)
                saved_at = time.monotonic()
    return state


def stop_unless_finite(value: float, state: State) -> None:
    if not math.isfinite(value):
        raise WeiboMoodError(
            f"Training collapsed by step {state.step}: the loss is NaN or infinite. "
            "Lower the rate, as in --set learning_rate=2e-5."
        )


def _epoch(
    count: int, steps: int, lengths: list[int] | None, shuffler: np.random.Generator
) -> list[NDArray[np.int64]]:
    """Each batch's rows. Given the texts' lengths, a batch has texts of like length."""
    order = shuffler.permutation(count)
    if lengths is None:
        return np.array_split(order, steps)
    groups = np.arange(count) // (_BATCHES_SORTED_TOGETHER * math.ceil(count / steps))
    batches = np.array_split(order[np.lexsort((np.array(lengths)[order], groups))], steps)
    return [batches[number] for number in shuffler.permutation(steps)]


@contextmanager
def _swapped(parameters: list[Tensor], others: list[Tensor]) -> Iterator[None]:
    """Values are copied, not rebound, as a CUDA graph holds the parameters' addresses."""
    own = [parameter.detach().clone() for parameter in parameters[: len(others)]]
    for parameter, other in zip(parameters, others, strict=False):
        parameter.detach().copy_(other)
    yield
    for parameter, value in zip(parameters, own, strict=False):
        parameter.detach().copy_(value)
