"""How long runs will take: their arithmetic, at the pace of this workspace's earlier runs."""

import json
import math
import re
import time
from dataclasses import replace
from functools import cache
from itertools import islice
from statistics import fmean, median

from weibo_mood.errors import WeiboMoodError
from weibo_mood.stages.models.hub import on_disk
from weibo_mood.stages.studies.data import examples_of, unlabelled_of
from weibo_mood.stages.studies.grid import Run
from weibo_mood.stages.studies.trials import Trials

_WORD_PIECE = re.compile(r"[A-Za-z0-9]{1,7}|\S")
_BERT_BASE = (12, 768)
_RUNS_TO_GO_BY = 5
_SECONDS_TO_LOAD_AND_SAVE = 3
# Training reaches this share of the speed of a bare matrix product, and no more than this speed.
_EFFICIENCY, _MOST_OPERATIONS_PER_SECOND = 0.4, 2e13
# For models that are not transformers: the weights of a transformer that takes about as long.
_LIKE_A_LINEAR_MODEL, _LIKE_A_SMALL_NETWORK = 1e5, 8e6


class Estimator:
    def __init__(self, trials: Trials) -> None:
        self._trials = list(trials.newest_first())

    def seconds(self, run: Run) -> float:
        if run.variant.members:
            return sum(self.seconds(replace(run, variant=each)) for each in run.variant.members)
        kind = run.variant.encoder or run.variant.head
        alike = (trial for trial in self._trials if trial.encoder == kind)
        paces = [trial.seconds / trial.work for trial in islice(alike, _RUNS_TO_GO_BY)]
        if paces:
            return work(run) * median(paces)
        if run.variant.encoder is None:
            return work(run) / 3e11  # Spares the baseline the import of torch.
        speed = _operations_per_second(run.variant.recipe.device, run.variant.recipe.precision)
        return work(run) / speed + _SECONDS_TO_LOAD_AND_SAVE


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{math.ceil(seconds)} s"


@cache
def work(run: Run) -> float:
    """Floating-point operations: 2 for each weight and token, and 4 more where it learns."""
    examples, recipe = examples_of(run.portion), run.variant.recipe
    train, dev, test = (len(split.texts) for split in (examples.train, examples.dev, examples.test))
    epochs = recipe.epochs_for(math.ceil(train / recipe.batch_size))
    passes = epochs * train * (6 - 4 * recipe.frozen_share) + 2 * ((epochs + 1) * dev + test)
    if run.variant.reads_unlabelled:
        passes += 6 * (train + len(unlabelled_of(run.portion.source, run.portion.scale)))
    longest = run.variant.text.max_tokens
    lengths = (len(_WORD_PIECE.findall(text)) + 2 for text in examples.train.texts[:200])
    return passes * fmean(min(length, longest) for length in lengths) * _weights(run)


def _weights(run: Run) -> float:
    if run.variant.encoder is None:
        return _LIKE_A_LINEAR_MODEL
    if run.variant.reads_unlabelled:
        return _LIKE_A_SMALL_NETWORK
    layers, width = _shape(run.variant.encoder)
    return min(layers, run.variant.recipe.depth or layers) * 12 * width**2


def _shape(encoder: str) -> tuple[int, int]:
    try:
        folder = on_disk(encoder)
    except WeiboMoodError:  # The run itself will say what is wrong.
        folder = None
    config = json.loads((folder / "config.json").read_bytes()) if folder else {}
    layers, width = _BERT_BASE
    return config.get("num_hidden_layers", layers), config.get("hidden_size", width)


@cache
def _operations_per_second(device: str, precision: str) -> float:
    import torch

    from weibo_mood.stages.models.hardware import pick_hardware

    hardware = pick_hardware(device, precision)
    side = 768 if hardware.device.type == "cpu" else 4096
    kind = torch.bfloat16 if hardware.bf16 else torch.float32
    square = torch.ones(side, side, dtype=kind, device=hardware.device)

    def seconds() -> float:
        started = time.perf_counter()
        (square @ square)[0, 0].item()
        return time.perf_counter() - started

    fastest = min(seconds() for _ in range(8))
    return min(_EFFICIENCY * 2 * side**3 / fastest, _MOST_OPERATIONS_PER_SECOND)
