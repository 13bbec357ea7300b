"""The tables of a report: scores, tuning, classes, data and example predictions."""

from collections import Counter
from statistics import fmean
from typing import Any

from weibo_mood.stages.evaluation.metrics import caveats
from weibo_mood.stages.studies.data import examples_of
from weibo_mood.stages.studies.design import ARM, SHARE, Metric, Study
from weibo_mood.stages.studies.estimate import duration
from weibo_mood.stages.studies.grid import Block, Plan, Row
from weibo_mood.stages.studies.markup import Listing
from weibo_mood.stages.studies.options import shown
from weibo_mood.stages.studies.results import Results, spread
from weibo_mood.stages.studies.statistics import Gain, holm
from weibo_mood.stages.studies.trials import Trials

_SHORT = {"accuracy": "accuracy", "precision": "P", "recall": "R", "f1": "F1"}


def metric_name(metric: Metric, study: Study) -> str:
    if metric.startswith("macro_"):
        return f"macro-{_SHORT[metric.removeprefix('macro_')]}"
    return metric if metric == "accuracy" else f"{_SHORT[metric]} of {study.positive}"


def title_of(block: Block) -> str:
    return f"{block.table.title or block.table_name}: {block.data_name}"


def gain_cells(gain: Gain | None) -> dict[str, str]:
    if gain is None:
        return {"gain": "", "95% interval": ""}
    return {"gain": f"{gain.points:+.2f}", "95% interval": f"{gain.low:+.2f} to {gain.high:+.2f}"}


def gain_record(gain: Gain | None) -> dict[str, float | None]:
    values = (gain.points, gain.low, gain.high, gain.p) if gain else (None,) * 4
    return dict(zip(("gain", "gain_low", "gain_high", "p"), values, strict=True))


def _p(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "under 0.001"


def scores_listing(plan: Plan, results: Results) -> Listing:
    block, study = results.block, plan.study
    gains = {row.name: results.gain_on_baseline(row) for row in block.rows}
    p_values = {name: gain.p for name, gain in gains.items() if gain}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    lines, records = [], []
    for row in block.rows:
        trials, p = results.finished(row), adjusted.get(row.name)
        record = _identity(block, row) | {"runs": len(trials)}
        line = {key: "" if value is None else shown(value) for key, value in record.items()}
        for metric in study.all_metrics():
            points = results.points(row, metric)
            record |= {metric: fmean(points) if trials else None, f"{metric}_sd": spread(points)}
            line[metric_name(metric, study)] = _mean_and_spread(list(points))
        record |= gain_record(gains[row.name]) | {"p_holm": p}
        line |= gain_cells(gains[row.name]) | {"p (Holm)": "" if p is None else _p(p)}
        if block.partner(row, block.table.baseline) is None:
            line["gain"] = "baseline"
        if trials:
            seconds = fmean(trial.training["seconds"] for trial in trials)
            size = fmean(trial.model_bytes for trial in trials) / 1e6
            speed = fmean(trial.texts_per_second for trial in trials)
            record |= {"train_seconds": seconds, "megabytes": size, "texts_per_second": speed}
            line |= {"training": duration(seconds), "MB": f"{size:.1f}", "texts/s": f"{speed:,.0f}"}
        lines.append(line)
        records.append(record)
    return Listing(block.name, title_of(block), lines, records, _notes(plan, results))


def tuning_listing(plan: Plan, block: Block, store: Trials) -> Listing:
    lines, records = [], []
    for row in block.rows:
        for repeat in range(plan.options.folds or 1):
            for name, runs in row.tries.items():
                trial = store.get(runs[repeat].id)
                record: dict[str, Any] = {"row": row.name, "try": name}
                record |= {"fold": repeat + 1} if plan.options.folds else {}
                line = {key: str(value) for key, value in record.items()}
                for split in ("dev", "test"):
                    score = 100 * trial.scores[split]["macro_f1"] if trial else None
                    record[f"{split}_macro_f1"] = score
                    line[f"{split} macro-F1"] = "no result" if score is None else f"{score:.2f}"
                chosen = name == store.chosen_try(row, repeat)
                records.append(record | {"chosen": chosen})
                lines.append(line | {"chosen": "yes" * chosen})
    note = "Every row has the same tries, and dev alone chooses among them."
    return Listing(f"{block.name}-tuning", f"{title_of(block)}, tuning", lines, records, [note])


def precision_by_class(results: Results, row: Row) -> dict[str, list[float]]:
    """For each label, the precision of each finished repeat, in points."""
    found: dict[str, list[float]] = {}
    for trial in results.finished(row):
        for label, scores in trial.scores["test"]["per_class"].items():
            found.setdefault(label, []).append(100 * scores["precision"])
    return found


def precision_listing(results: Results) -> Listing:
    found = {row.name: precision_by_class(results, row) for row in results.finished_rows()}
    lines = [
        {"precision of": name}
        | {label: _mean_and_spread(points) for label, points in classes.items()}
        for name, classes in found.items()
    ]
    records = [
        {"row": name, "label": label, "precision": fmean(points), "precision_sd": spread(points)}
        for name, classes in found.items()
        for label, points in classes.items()
    ]
    title = f"{title_of(results.block)}, precision by class"
    return Listing(f"{results.block.name}-precision", title, lines, records)


def label_counts(block: Block) -> dict[str, Counter[str]]:
    """By split, for the row with the most data."""
    portion = max((row.first.portion for row in block.rows), key=lambda portion: portion.share)
    examples = examples_of(portion)
    return {split: Counter(getattr(examples, split).labels) for split in ("train", "dev", "test")}


def data_listing(plan: Plan) -> Listing:
    records: list[dict[str, Any]] = []
    widest_last = sorted(plan.blocks, key=lambda block: label_counts(block)["train"].total())
    for name, block in sorted({block.data_name: block for block in widest_last}.items()):
        counts = label_counts(block)
        for label in sorted(set().union(*counts.values())):
            records.append({"data": name, "label": label} | {s: counts[s][label] for s in counts})
    lines = [{k: f"{v:,}" if isinstance(v, int) else v for k, v in r.items()} for r in records]
    title = "Rows by label" + (", in the first fold" if plan.options.folds else "")
    return Listing("data", title, lines, records)


def examples_listing(results: Results) -> Listing:
    test = results.tests[0]
    trials = {name: repeats[0] for name, repeats in results.trials.items() if repeats[0]}
    lines = [
        {"test text": test.texts[at], "true label": test.labels[at]}
        | {name: trial.guesses[at] or "" for name, trial in trials.items()}
        for at in range(min(results.block.table.examples, len(test.texts)))
    ]
    title = f"{title_of(results.block)}, example predictions"
    note = "The first test rows, in an order that no result decides, at the first seed or fold."
    return Listing(f"{results.block.name}-examples", title, lines, lines, [note])


def _identity(block: Block, row: Row) -> dict[str, Any]:
    axes = dict.fromkeys([ARM, *block.table.baseline, *block.table.vary])
    identity: dict[str, Any] = {axis: row.place.get(axis) for axis in axes}
    if SHARE in axes:
        identity["train_rows"] = len(examples_of(row.first.portion).train.texts)
    return identity | {"encoder": row.first.variant.encoder}


def _mean_and_spread(points: list[float]) -> str:
    if (deviation := spread(points)) is None:
        return f"{points[0]:.2f}" if points else ""
    return f"{fmean(points):.2f} ± {deviation:.2f}"


def _notes(plan: Plan, results: Results) -> list[str]:
    block, folds = results.block, plan.options.folds
    rows = sum(len(test.texts) for test in results.tests[: folds or 1])
    repeats = "folds" if folds else "seeds"
    against = ", ".join(f"{axis} {shown(value)}" for axis, value in block.table.baseline.items())
    notes = [
        f"Points on {rows:,} test rows: mean ± standard deviation over {repeats}. The gain is in "
        f"{metric_name(block.metric, plan.study)}, over the same row with {against}."
    ]
    for row in block.rows:
        trials = results.finished(row)
        if len(trials) < plan.repeats:
            notes.append(f"{row.name} has results for {len(trials)} of {plan.repeats} {repeats}.")
        if collapses := results.collapses(row):
            notes.append(
                f"{row.name} learnt nothing in {len(collapses)} of its {len(trials)} runs: "
                f"{collapses[0]}."
            )
        for trial in trials[:1]:
            notes += caveats(trial.scores["test"], "test")
    if plan.repeats == 1:
        notes.append("With one seed, an interval leaves out the luck of training.")
    return list(dict.fromkeys(notes))
