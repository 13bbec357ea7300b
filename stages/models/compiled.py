"""Scores a saved network on a CPU with OpenVINO, and without torch."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino import opset13 as ops
from safetensors.numpy import load_file

from weibo_mood.stages.models.int8 import quantise
from weibo_mood.stages.models.saved import GRAPH, RANGES, WEIGHTS, Advance, ModelInfo
from weibo_mood.stages.models.tokens import Tokens

_TOKENS_PER_BATCH = 512


class Compiled:
    """A batch holds texts of one length, so nothing is padded and no text affects another."""

    def __init__(self, folder: Path, info: ModelInfo) -> None:
        self._tokens = Tokens.load(folder, info.variant.text.max_tokens)
        self._classes = len(info.labels)
        core = ov.Core()
        graph = core.read_model((folder / GRAPH).read_bytes())
        weights = load_file(folder / WEIGHTS)
        if (folder / RANGES).exists():
            quantise(graph, weights, load_file(folder / RANGES))
        _bind(graph, weights)
        self._core, self._graph, self._turn = core, graph, Lock()
        self._queues: dict[str, ov.AsyncInferQueue] = {}

    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        ids = self._tokens.ids(texts)
        scores = np.empty((len(ids), self._classes), np.float32)

        def keep(request: Any, rows: list[int]) -> None:
            scores[rows] = request.get_output_tensor().data

        batches = list(_of_one_length(ids))
        with self._turn:
            # All cores share a lone batch. Of many, each takes its own and never waits for another.
            queue = self._queue("LATENCY" if len(batches) == 1 else "THROUGHPUT")
            queue.set_callback(keep)
            try:
                for rows in batches:
                    queue.start_async(np.array([ids[row] for row in rows], np.int64), rows)
                    advance(len(rows))
            finally:
                queue.wait_all()
        return scores

    def _queue(self, aim: str) -> ov.AsyncInferQueue:
        if aim not in self._queues:
            compiled = self._core.compile_model(self._graph, "CPU", {"PERFORMANCE_HINT": aim})
            self._queues[aim] = ov.AsyncInferQueue(compiled)
        return self._queues[aim]


def _bind(graph: ov.Model, weights: Mapping[str, NDArray[Any]]) -> None:
    """Turn the inputs that stand for weights into constants."""
    for parameter in graph.get_parameters()[1:]:
        output = parameter.output(0)
        if readers := output.get_target_inputs():
            [name] = output.get_names() & weights.keys()
            values = weights[name].astype(output.get_element_type().to_dtype())
            constant = ops.constant(values).output(0)
            for reader in readers:
                reader.replace_source_output(constant)
        graph.remove_parameter(parameter)
    graph.validate_nodes_and_infer_types()


def _of_one_length(ids: list[list[int]]) -> Iterator[list[int]]:
    by_length: dict[int, list[int]] = {}
    for row, text in enumerate(ids):
        by_length.setdefault(len(text), []).append(row)
    for length, rows in sorted(by_length.items(), reverse=True):
        batches = -(-len(rows) // max(1, _TOKENS_PER_BATCH // length))
        yield from (rows[start::batches] for start in range(batches))
