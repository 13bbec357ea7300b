"""Prepares a trained network for fast scoring on a CPU, and keeps only what dev shows is sound."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from torch import Tensor, nn

from weibo_mood.progress import log, progress
from weibo_mood.stages.models.hardware import pick_hardware
from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.saved import GRAPH, RANGES, ModelInfo, is_small
from weibo_mood.stages.models.tracing import write_scoring_graph
from weibo_mood.stages.training.task import Task

_MOST_MACRO_F1_LOST = 0.003
# On a small dev, macro-F1 could hold by luck. This is the mean probability that changes class.
_MOST_DRIFT = 0.04
_CALIBRATION_TEXTS = 256
_TEXTS_TO_CHECK_THE_GRAPH = 32


def compile_for_cpu(
    folder: Path, info: ModelInfo, task: Task, dev_logits: NDArray[np.float32]
) -> dict[str, Any]:
    """Add the graph, and int8 ranges, to a saved network's folder. Returns what was found."""
    if not (find_spec("openvino") and find_spec("onnx")):  # A bare GPU machine.
        return {"runtime": "torch"}
    from weibo_mood.stages.models.compiled import Compiled

    def check(rows: int | None) -> tuple[NDArray[np.float32], float]:
        texts = task.dev.texts[:rows]
        with progress("Checking the compiled model", len(texts)) as advance:
            logits = Compiled(folder, info).logits(texts, advance)
        new, old = (
            torch.tensor(x / info.temperature).softmax(1) for x in (logits, dev_logits[:rows])
        )
        return logits, float((new - old).abs().sum(1).mean() / 2)

    network = Network.load(folder, info, pick_hardware("cpu", "fp32"))
    found: dict[str, Any] = {}
    try:
        write_scoring_graph(network, folder / GRAPH)
        if not is_small(info):
            save_file(measure_ranges(network, task.train.texts), folder / RANGES)
            logits, drift = check(None)
            lost = task.dev_macro_f1(dev_logits) - task.dev_macro_f1(logits)
            found = {"int8_macro_f1_lost": lost, "int8_drift": drift}
            sound = lost <= _MOST_MACRO_F1_LOST and drift <= _MOST_DRIFT
            log.info(
                "%s: int8 changes dev macro-F1 by %+.4f and probabilities by %.3f, so it is %s.",
                *(info.variant.name, -lost, drift, "used" if sound else "not used"),
            )
            if sound:
                return found | {"runtime": "OpenVINO, int8"}
            (folder / RANGES).unlink()
        if check(_TEXTS_TO_CHECK_THE_GRAPH)[1] <= _MOST_DRIFT:
            return found | {"runtime": "OpenVINO"}
        cause = "its graph gives other answers"
    except Exception as error:  # Any encoder or head may come here, and fail in its own way.
        cause = str(error).strip().partition("\n")[0]
    log.info("%s will score through torch, more slowly: %s", info.variant.name, cause)
    for name in (GRAPH, RANGES):
        (folder / name).unlink(missing_ok=True)
    return found | {"runtime": "torch"}


def measure_ranges(network: Network, texts: Sequence[str]) -> dict[str, NDArray[np.float32]]:
    """For each linear layer of the encoder: its input channels' lowest, highest and mean values."""
    seen: dict[str, list[tuple[Tensor, Tensor, Tensor, int]]] = {}

    def watch(name: str, layer: nn.Module) -> Any:
        def note(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            rows = inputs[0].flatten(0, -2)
            seen.setdefault(name, []).append((rows.amin(0), rows.amax(0), rows.sum(0), len(rows)))

        return layer.register_forward_pre_hook(note)

    hooks = [
        watch(name, layer)
        for name, layer in network.encoder.named_modules(prefix="encoder")
        if isinstance(layer, nn.Linear) and layer.bias is not None and "pooler" not in name
    ]
    network.logits(texts[:: max(1, len(texts) // _CALIBRATION_TEXTS)], lambda _: None)
    for hook in hooks:
        hook.remove()
    ranges = {}
    for name, batches in seen.items():
        lows, highs, sums, counts = zip(*batches, strict=True)
        mean = np.sum(sums, 0) / sum(counts)
        ranges[name] = np.stack([np.min(lows, 0), np.max(highs, 0), mean]).astype(np.float32)
    return ranges
