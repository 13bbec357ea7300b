"""The pictures of an evaluation: confusion matrix, per-class bars, coverage and loss curve."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from weibo_mood.stages.evaluation.fonts import chinese_font

_BLUE, _ORANGE, _GREEN = "#0072B2", "#E69F00", "#009E73"
_MOST_CLASSES_WITH_NUMBERS = 20


def draw_figures(folder: Path, name: str, test: dict[str, Any], training: dict[str, Any]) -> None:
    style: dict[Any, Any] = {
        "font.family": chinese_font(),
        "text.parse_math": False,  # A label with two dollar signs is not a formula.
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
    }
    with matplotlib.rc_context(style):
        figures = {"confusion": _confusion(test["confusion"]), "per_class": _per_class(test)}
        if "coverage" in test:
            figures["coverage"] = _coverage(test)
        if "losses" in training:
            figures["loss"] = _loss(training)
        for file, figure in figures.items():
            figure.suptitle(f"{name}: {figure.get_suptitle()}")
            figure.savefig(folder / f"{file}.png", dpi=130)


def _confusion(confusion: dict[str, Any]) -> Figure:
    labels, counts = confusion["labels"], np.array(confusion["counts"])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = min(4 + 0.35 * len(labels), 20)
    figure = Figure((side + 1, side))
    figure.suptitle("confusions on test")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="share of the true class", shrink=0.8)
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="predicted", ylabel="true")
    if len(labels) <= _MOST_CLASSES_WITH_NUMBERS:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
    return figure


def _per_class(metrics: dict[str, Any]) -> Figure:
    classes = metrics["per_class"]
    figure = Figure((min(4 + 0.8 * len(classes), 30), 4.5))
    figure.suptitle("classes on test, with 95% intervals")
    axes = figure.subplots()
    places = np.arange(len(classes))
    bars = (("precision", _BLUE, -0.27), ("recall", _ORANGE, 0), ("f1", _GREEN, 0.27))
    for metric, colour, shift in bars:
        values = [row[metric] for row in classes.values()]
        low, high = np.transpose([row[f"{metric}_interval"] for row in classes.values()])
        axes.bar(places + shift, values, 0.25, color=colour, label=metric.capitalize())
        axes.vlines(places + shift, low, high, color="black", linewidth=1)
    axes.set_xticks(places, [f"{label}\n{row['rows']:,} rows" for label, row in classes.items()])
    axes.set_ylim(0, 1.02)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _coverage(metrics: dict[str, Any]) -> Figure:
    figure = Figure((7, 4.5))
    figure.suptitle(f"on test (calibration error {metrics['calibration_error']:.3f})")
    axes = figure.subplots()
    # Thresholds that leave the same texts answered share a point; the lowest names it.
    points = {
        (p["coverage"], p["accuracy"]): p["min_confidence"] for p in metrics["coverage"][::-1]
    }
    axes.plot(*zip(*points, strict=True), color=_BLUE, marker="o")
    for point, threshold in points.items():
        axes.annotate(f"{threshold:g}", point, (4, 6), textcoords="offset points")
    axes.set(xlabel="share of texts answered, at each --min-confidence", xlim=(0, 1.05))
    axes.set(ylabel="accuracy on those texts")
    axes.margins(y=0.1)
    return figure


def _loss(training: dict[str, Any]) -> Figure:
    losses = np.array(training["losses"])
    steps = np.arange(1, len(losses) + 1)
    window = max(1, len(losses) // 40)
    figure = Figure((7, 5.5))
    figure.suptitle("training")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    upper.plot(steps, losses, color=_BLUE, alpha=0.2, linewidth=0.8)
    smooth = np.convolve(losses, np.ones(window) / window, "valid")
    upper.plot(steps[window - 1 :] - (window - 1) / 2, smooth, color=_BLUE)
    upper.set(ylabel="loss on train", ylim=(0, None))
    lower.plot(*np.transpose(training["dev_curve"]), color=_GREEN, marker="o")
    lower.set(xlabel="step", ylabel="macro-F1 on dev")
    return figure
