"""A network as an ONNX graph."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from weibo_mood.stages.models.network import Network
from weibo_mood.stages.models.packing import Grid

_OPSET = 17
_ROWS_AND_TOKENS = {0: "texts", 1: "tokens"}


class _OnGrid(nn.Module):
    """Has the network's parts as its own, so that the graph knows weights by their saved names."""

    def __init__(self, network: Network, temperature: float | None) -> None:
        super().__init__()
        self.encoder, self.head = network.encoder, network.head
        self._score, self._temperature = network.forward, temperature

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        logits = self._score(Grid(ids, mask))
        return logits if self._temperature is None else (logits / self._temperature).softmax(1)


def write_scoring_graph(network: Network, path: Path) -> None:
    """Logits for texts of one length. Its weights are inputs, so that they are stored only once."""
    _trace(_OnGrid(network, None), path, ["ids"], "logits", with_weights=False)


def write_standalone_graph(network: Network, temperature: float, path: Path) -> None:
    """Calibrated probabilities for padded texts, with the weights inside."""
    inputs = ["input_ids", "attention_mask"]
    _trace(_OnGrid(network, temperature), path, inputs, "probabilities", with_weights=True)


def _trace(module: _OnGrid, path: Path, inputs: list[str], output: str, with_weights: bool) -> None:
    ids = torch.ones(2, 7, dtype=torch.int64)
    mask = (torch.arange(7) < torch.tensor([[7], [5]])).long()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            (ids, mask)[: len(inputs)],
            str(path),
            input_names=inputs,
            output_names=[output],
            dynamic_axes=dict.fromkeys(inputs, _ROWS_AND_TOKENS) | {output: {0: "texts"}},
            export_params=with_weights,
            do_constant_folding=with_weights,
            opset_version=_OPSET,
            # The newer exporter needs onnxscript, and writes this machine's paths into the graph.
            dynamo=False,
        )
