"""The one fine-tuning loop."""

import math
import time
from pathlib import Path

import numpy as np
import torch

from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log, progress
from weibo_mood.stages.models.encoders import load_pretrained
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.training.checkpoint import State, resume, save_checkpoint
from weibo_mood.stages.training.optimiser import new_optimiser, set_rates
from weibo_mood.stages.training.task import Fitted, Task


def fine_tune(task: Task, checkpoint: Path) -> Fitted:
    variant, recipe = task.variant, task.variant.recipe
    assert variant.encoder is not None
    hardware = pick_hardware(recipe.device, recipe.precision)
    torch.manual_seed(recipe.seed)
    network = Network(load_pretrained(variant.encoder), variant, task.classes, hardware)
    network.to(hardware.device)
    optimiser = new_optimiser(network, recipe)
    state = resume(checkpoint, network, optimiser)

    ids = network.tokenize(task.train.texts)
    steps_per_epoch = math.ceil(len(ids) / recipe.batch_size)
    epochs = recipe.epochs_for(steps_per_epoch)
    shuffler = np.random.default_rng(recipe.seed)
    batches = [
        rows
        for _ in range(epochs)
        for rows in np.array_split(shuffler.permutation(len(ids)), steps_per_epoch)
    ]
    log.info("%s: %d texts, %d epochs, on %s.", variant.name, len(ids), epochs, hardware)
    if state.step:
        log.info("%s: resuming at step %d of %d.", variant.name, state.step, len(batches))

    saved_at = time.monotonic()
    done = sum(map(len, batches[: state.step]))
    with progress(f"Training {variant.name}", epochs * len(ids), done=done) as advance:
        for rows in batches[state.step :]:
            started = time.perf_counter()
            set_rates(optimiser, state.step, len(batches), recipe.warmup)
            loss = _step(network, optimiser, [ids[row] for row in rows], task, rows)
            state.step += 1
            state.losses.append(loss)
            state.seconds += time.perf_counter() - started
            _stop_unless_finite(loss, state)
            advance(len(rows))
            if state.step % steps_per_epoch == 0:
                _keep_if_best(network, task, state)
            if time.monotonic() - saved_at >= recipe.checkpoint_seconds:
                save_checkpoint(checkpoint, state, network, optimiser)
                saved_at = time.monotonic()

    network.load_state_dict(state.best_weights)
    history = {
        "hardware": str(hardware),
        "epochs": epochs,
        "seconds": state.seconds,  # Before a kill too.
        "work_per_token": network.work_per_token(),
        "texts_per_second": epochs * len(ids) / state.seconds,
        "losses": [round(loss, 4) for loss in state.losses],
        "dev_curve": state.dev_curve,
    }
    return Fitted(network, state.best_dev_logits.numpy(), history)


def _step(
    network: Network,
    optimiser: torch.optim.Optimizer,
    ids: list[list[int]],
    task: Task,
    rows: np.ndarray,
) -> float:
    network.train()
    classes = torch.from_numpy(task.train.classes[rows]).to(network.hardware.device)
    loss = torch.nn.functional.cross_entropy(network(ids), classes)
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), task.variant.recipe.max_gradient_norm)
    optimiser.step()
    optimiser.zero_grad()
    return loss.item()


def _keep_if_best(network: Network, task: Task, state: State) -> None:
    with progress("Scoring dev", len(task.dev.texts)) as advance:
        logits = network.logits(task.dev.texts, advance)
    _stop_unless_finite(float(logits.sum()), state)
    score = task.dev_macro_f1(logits)
    # On a tie the later state wins: a small dev is often perfect long before training is done.
    if all(score >= earlier for _, earlier in state.dev_curve):
        state.best_weights = network.compact_state()
        state.best_dev_logits = torch.from_numpy(logits)
    state.dev_curve.append((state.step, score))
    log.info("%s: epoch %d, dev macro-F1 %.4f.", task.variant.name, len(state.dev_curve), score)


def _stop_unless_finite(value: float, state: State) -> None:
    if not math.isfinite(value):
        raise WeiboMoodError(
            f"Training collapsed at step {state.step}: the loss is NaN or infinite. "
            "Lower the rate, as in --set learning_rate=2e-5."
        )
