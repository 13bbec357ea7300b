"""Takes a variant's encoder through pre-training, if it is asked for, and then its labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from weibo_mood.progress import log, progress
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.training.checkpoint import State
from weibo_mood.stages.training.lessons import Classification
from weibo_mood.stages.training.loop import stop_unless_finite, teach
from weibo_mood.stages.training.masked import MaskedWords
from weibo_mood.stages.training.sources import starting_encoder
from weibo_mood.stages.training.task import Fitted, Task


def fine_tune(task: Task, checkpoint: Path) -> Fitted:
    variant, recipe = task.variant, task.variant.recipe
    assert variant.encoder is not None
    hardware = pick_hardware(recipe.device, recipe.precision)
    torch.manual_seed(recipe.seed)
    pretrained = starting_encoder(task, checkpoint)
    network = Network(pretrained, variant, task.classes, hardware).to(hardware.device)
    network.head.load_state_dict(pretrained.head_state, strict=False)

    seconds = pretrained.seconds
    if recipe.pretrain_epochs and not checkpoint.exists():
        masked = MaskedWords(network, variant.encoder, task.all_texts)
        plain = replace(recipe, epochs=recipe.pretrain_epochs, adversarial=0, averaging=0)
        seconds += teach(network, masked, plain, checkpoint.with_suffix(".masked.pt")).seconds
    lesson = Classification(network, task)
    state = teach(network, lesson, recipe, checkpoint, partial(_keep_if_best, network, task))

    network.load_state_dict(state.best_weights)
    history = {
        "hardware": str(hardware),
        "epochs": state.epochs,
        "seconds": seconds + state.seconds,  # Before a kill too.
        "work_per_token": network.work_per_token(),
        "texts_per_second": state.epochs * len(lesson.ids) / state.seconds,
        "losses": [round(loss, 4) for loss in state.losses],
        "dev_curve": state.dev_curve,
    }
    return Fitted(network, state.best_dev_logits.numpy(), history, pretrained.learnt_keys)


def _keep_if_best(network: Network, task: Task, state: State) -> None:
    with progress("Scoring dev", len(task.dev.texts)) as advance:
        logits = network.logits(task.dev.texts, advance)
    stop_unless_finite(float(logits.sum()), state)
    score = task.dev_macro_f1(logits)
    # On a tie the later state wins: a small dev is often perfect long before training is done.
    if all(score >= earlier for _, earlier in state.dev_curve):
        state.best_weights = network.compact_state()
        state.best_dev_logits = torch.from_numpy(logits)
    state.dev_curve.append((state.step, score))
    log.info("%s: epoch %d, dev macro-F1 %.4f.", task.variant.name, len(state.dev_curve), score)
