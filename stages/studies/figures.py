"""A table's pictures: scores and gains, a sweep's curve, losses, precision and label counts."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from weibo_mood.durable import replacing
from weibo_mood.stages.evaluation.fonts import chinese_font
from weibo_mood.stages.studies import listings
from weibo_mood.stages.studies.data import examples_of
from weibo_mood.stages.studies.design import SHARE, Study
from weibo_mood.stages.studies.grid import Row, place_name
from weibo_mood.stages.studies.options import shown
from weibo_mood.stages.studies.results import Results, spread

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"]


def draw(study: Study, results: Results, folder: Path) -> dict[str, Path]:
    """Each picture's file, by its title."""
    block = results.block
    style: dict[Any, Any] = {
        "axes.prop_cycle": cycler(color=_COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "figure.constrained_layout.use": True,
        "font.family": chinese_font(),
        "legend.frameon": False,
        "text.parse_math": False,
    }
    kinds = {"scores": _scores, "curve": _curve, "loss": _loss}
    kinds |= {"precision": _precision, "labels": _labels}
    files = {}
    with matplotlib.rc_context(style):
        for kind in ["curve" if block.table.curve else "scores", *block.table.figures]:
            if figure := kinds[kind](study, results):
                figure.suptitle(listings.title_of(block))
                path = folder / f"{block.name}-{kind}.png"
                with replacing(path) as temporary:
                    figure.savefig(temporary, format="png", dpi=160)
                files[f"{listings.title_of(block)}, {kind}"] = path
    return files


def _scores(study: Study, results: Results) -> Figure:
    rows, metric = results.finished_rows(), listings.metric_name(results.block.metric, study)
    figure = Figure((9, 1.4 + 0.32 * len(rows)))
    left, right = figure.subplots(1, 2, sharey=True)
    for height, row in enumerate(rows):
        points = results.points(row, results.block.metric)
        left.plot(points, [height] * len(points), "o", color=_COLOURS[0], alpha=0.4, markersize=5)
        left.plot(points.mean(), height, "|", color="black", markersize=13)
        if gain := results.gain_on_baseline(row):
            right.hlines(height, gain.low, gain.high, color=_COLOURS[0])
            right.plot(gain.points, height, "o", color=_COLOURS[0])
    left.set_yticks(range(len(rows)), [row.name for row in rows])
    left.set(xlabel=f"{metric} on test: each run, and the mean", ylim=(len(rows) - 0.5, -0.5))
    right.axvline(0, color="grey", linewidth=0.8)
    right.set_xlabel("gain over the baseline, with its 95% interval")
    return figure


def _curve(study: Study, results: Results) -> Figure:
    axis = str(results.block.table.curve)
    lines: dict[str, list[Row]] = {}
    for row in results.finished_rows():
        if axis in row.place:
            others = {key: value for key, value in row.place.items() if key != axis}
            lines.setdefault(place_name(others), []).append(row)

    def position(row: Row) -> Any:
        if axis == SHARE:
            return len(examples_of(row.first.portion).train.texts)
        value = row.place[axis]
        return shown(value) if isinstance(value, bool | str) else value

    figure = Figure((7.5, 4.5))
    axes = figure.subplots()
    for name, rows in lines.items():
        points = [results.points(row, results.block.metric) for row in rows]
        means, spreads = [each.mean() for each in points], [spread(each) or 0 for each in points]
        drawn = axes.errorbar(
            [*map(position, rows)], means, spreads, marker="o", capsize=3, label=name
        )
        baseline = results.block.partner(rows[0], results.block.table.baseline)
        if baseline and axis not in baseline.place and results.finished(baseline):
            level = results.points(baseline, results.block.metric).mean()
            axes.axhline(
                level, color=drawn.lines[0].get_color(), ls="--", lw=1, label=baseline.name
            )
    axes.set_xlabel("train rows" if axis == SHARE else axis)
    axes.set_ylabel(
        f"{listings.metric_name(results.block.metric, study)} on test, mean ± deviation"
    )
    if lines:
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def _loss(study: Study, results: Results) -> Figure | None:
    first = {row.name: results.finished(row)[0].training for row in results.finished_rows()}
    curves = {
        name: training["losses"] for name, training in first.items() if training.get("losses")
    }
    if not curves:
        return None
    figure = Figure((7.5, 4.5))
    axes = figure.subplots()
    for name, losses in curves.items():
        stretches = np.array_split(
            np.column_stack([np.arange(len(losses)) + 1, losses]), min(60, len(losses))
        )
        axes.plot(*np.transpose([stretch.mean(0) for stretch in stretches]), label=name)
    axes.set(xlabel="step", ylabel="loss on train, first run", ylim=(0, None))
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _precision(study: Study, results: Results) -> Figure:
    found = {row.name: listings.precision_by_class(results, row) for row in results.finished_rows()}
    means = {name: {k: fmean(v) for k, v in classes.items()} for name, classes in found.items()}
    return _bars(means, "precision on test", "{:.0f}")


def _labels(study: Study, results: Results) -> Figure:
    return _bars(listings.label_counts(results.block), "rows", "{:,.0f}")


def _bars(series: Mapping[str, Mapping[str, float]], measure: str, form: str) -> Figure:
    labels = sorted(set().union(*series.values()))
    figure = Figure((min(5 + 0.2 * len(labels) * len(series), 30), 4.5))
    axes, width = figure.subplots(), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        places = np.arange(len(labels)) - 0.4 + width * (number + 0.5)
        bars = axes.bar(places, [values.get(label, 0) for label in labels], width, label=name)
        axes.bar_label(bars, fmt=form, fontsize=8)
    axes.set_xticks(range(len(labels)), labels)
    axes.set_ylabel(measure)
    figure.legend(loc="outside lower center", ncols=4)
    return figure
