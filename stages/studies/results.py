"""What the finished runs of one table on one data set come to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weibo_mood.stages.evaluation import counts
from weibo_mood.stages.evaluation.gate import collapse
from weibo_mood.stages.evaluation.metrics import class_numbers
from weibo_mood.stages.evaluation.resampling import paired_confusions
from weibo_mood.stages.studies.data import examples_of
from weibo_mood.stages.studies.design import Metric
from weibo_mood.stages.studies.grid import Block, Plan, Row
from weibo_mood.stages.studies.statistics import RESAMPLES, Gain, paired_gain
from weibo_mood.stages.studies.trials import Trial, Trials
from weibo_mood.stages.training.data import Split

_PER_CLASS = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


@dataclass(frozen=True)
class Results:
    block: Block
    tests: list[Split]  # For each repeat.
    trials: dict[str, list[Trial | None]]  # By row name, for each repeat.
    # By metric and row name: [repeats, observed then resampled], NaN where a run is missing.
    scores: dict[Metric, dict[str, counts.Scores]]

    def finished(self, row: Row) -> list[Trial]:
        return list(filter(None, self.trials[row.name]))

    def finished_rows(self) -> list[Row]:
        return [row for row in self.block.rows if self.finished(row)]

    def points(self, row: Row, metric: Metric) -> counts.Scores:
        """The score of each finished repeat, out of 100."""
        observed = self.scores[metric][row.name][:, 0]
        return 100 * observed[~np.isnan(observed)]

    def gain(self, pairs: Sequence[tuple[Row, Row]], metric: Metric) -> Gain | None:
        """The mean gain of the first of each pair over the second."""
        scores = self.scores[metric]
        differences = [scores[first.name] - scores[second.name] for first, second in pairs]
        return paired_gain(np.array(differences)) if differences else None

    def gain_on_baseline(self, row: Row) -> Gain | None:
        baseline = self.block.partner(row, self.block.table.baseline)
        return baseline and self.gain([(row, baseline)], self.block.metric)

    def collapses(self, row: Row) -> list[str]:
        return list(filter(None, (collapse(trial.scores) for trial in self.finished(row))))


def results_of(plan: Plan, block: Block, store: Trials) -> Results:
    repeats = range(plan.repeats)
    tests = [examples_of(run.portion).test for run in next(iter(block.rows[0].tries.values()))]
    trials = {row.name: [store.of_row(row, repeat) for repeat in repeats] for row in block.rows}
    metrics = plan.study.all_metrics()
    scores = {
        metric: {name: np.full((plan.repeats, RESAMPLES + 1), np.nan) for name in trials}
        for metric in metrics
    }
    # Seeds share their test rows, and so their resamples. Each fold has its own.
    for sharing in [[repeat] for repeat in repeats] if plan.options.folds else [list(repeats)]:
        done = {
            (name, repeat): trial
            for name in trials
            for repeat in sharing
            if (trial := trials[name][repeat])
        }
        if done:
            truth, guesses = tests[sharing[0]].labels, [trial.guesses for trial in done.values()]
            found = _resampled(truth, guesses, metrics, plan.study.positive, seed=sharing[0])
            for metric, values in found.items():
                for (name, repeat), column in zip(done, values.T, strict=True):
                    scores[metric][name][repeat] = column
    return Results(block, tests, trials, scores)


def _resampled(
    truth: list[str],
    guesses: list[list[str | None]],
    metrics: list[Metric],
    positive: str | None,
    seed: int,
) -> dict[Metric, counts.Scores]:
    """[observed then resampled, runs] for each metric."""
    labels = sorted({*truth, *filter(None, [positive])})
    table = np.column_stack([class_numbers(column, labels) for column in (truth, *guesses)])

    def score(metric: Metric, stack: counts.Counts) -> counts.Scores:
        if metric == "accuracy":
            return counts.accuracy(stack)
        per_class = _PER_CLASS[metric.removeprefix("macro_")](stack)
        if metric in _PER_CLASS:
            return per_class[..., labels.index(str(positive))]
        return counts.macro(per_class, stack)

    parts: dict[Metric, list[counts.Scores]] = {metric: [] for metric in metrics}
    for stack in paired_confusions(table, len(labels), RESAMPLES, seed):
        for metric, values in parts.items():
            values.append(score(metric, stack))
    return {metric: np.concatenate(values) for metric, values in parts.items()}


def spread(values: Sequence[float] | counts.Scores) -> float | None:
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
