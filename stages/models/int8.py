"""Rewrites a graph's linear layers to multiply 8-bit integers, with scales fixed beforehand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino import opset13 as ops

Floats = NDArray[np.float32]

_LEVELS = 256
# Seven bits: a CPU without VNNI adds pairs of products in 16 bits, and eight would overflow.
_LARGEST_WEIGHT = 63
_SMOOTHING = 0.8  # At 0.5, the usual value, probabilities moved twice as far.


def quantise(
    graph: ov.Model, weights: dict[str, NDArray[Any]], ranges: Mapping[str, Floats]
) -> None:
    """`ranges` has, for a layer's name, the lowest, highest and mean value of each input channel.

    The layers' biases in `weights` are replaced.
    """
    inputs = {name: output for output in graph.inputs for name in output.get_names()}
    for layer, (lowest, highest, mean) in ranges.items():
        weight = weights[f"{layer}.weight"].astype(np.float32)
        step = _steps(highest - lowest, np.abs(weight).max(0))
        # Each channel keeps to the middle of the 256 levels, which leaves room for new extremes.
        floor = (lowest + highest - step * (_LEVELS - 1)) / 2
        exact_mean = weight @ mean + weights[f"{layer}.bias"]
        weight *= step
        scale = np.abs(weight).max(1, keepdims=True).clip(1e-20) / _LARGEST_WEIGHT
        weight /= scale
        np.rint(weight, out=weight)
        # The bias takes up the floors, and what rounding the weights did to the mean output.
        weights[f"{layer}.bias"] = exact_mean - scale[:, 0] * (weight @ ((mean - floor) / step))

        integers = ops.convert(ops.constant(weight.astype(np.int8)), np.float32)
        limits = floor[None], (floor + step * (_LEVELS - 1))[None], 0, _LEVELS - 1
        bounds = [ops.constant(np.asarray(limit, np.float32)) for limit in limits]
        product = _product_of(inputs[f"{layer}.weight"])
        levels = ops.fake_quantize(product.input_value(0), *bounds, _LEVELS)
        quantised = ops.matmul(levels, ops.multiply(integers, scale), False, True)
        product.output(0).replace(quantised.output(0))


def _steps(spans: Floats, largest_weights: Floats) -> Floats:
    """Each input channel's step. A few channels are far wider than the rest, and the weights
    take on part of that difference (SmoothQuant; Xiao et al., 2023)."""
    spans = spans.clip(spans.max() * 1e-3 + 1e-12)
    shares = spans**_SMOOTHING / largest_weights.clip(1e-6) ** (1 - _SMOOTHING)
    return shares * (spans / shares).max() / (_LEVELS - 1)


def _product_of(weight: Any) -> Any:
    [reader] = weight.get_target_inputs()
    node = reader.get_node()
    return node if node.get_type_name() == "MatMul" else _product_of(node.output(0))
