"""What the finished runs of one table on one data set come to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weibo_mood.stages.evaluation import counts
from weibo_mood.stages.evaluation.gate import collapse
from weibo_mood.stages.evaluation.metrics import PER_CLASS, class_numbers
from weibo_mood.stages.evaluation.resampling import paired_confusions
from weibo_mood.stages.studies.data import examples_of
from weibo_mood.stages.studies.design import Metric
from weibo_mood.stages.studies.grid import Block, Plan, Row
from weibo_mood.stages.studies.statistics import RESAMPLES, Gain, paired_gain
from weibo_mood.stages.studies.trials import Trial, Trials
from weibo_mood.stages.training.data import Split


@dataclass(frozen=True)
class Results:
    block: Block
    tests: list[Split]  # For each repeat.
    trials: dict[str, list[Trial | None]]  # By row name, for each repeat.
    # By metric and row name: [repeats, observed then resampled], NaN where a run is missing.
    scores: dict[Metric, dict[str, counts.Scores]]
    less_tuned: set[str]  # The rows with a run that was chosen from only some of their tries.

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
        return self.gain([(row, baseline)], self.block.metric) if baseline else None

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
    less_tuned = {
        row.name
        for row in block.rows
        if any(trials[row.name][n] and store.lacks_a_try(row, n) for n in repeats)
    }
    return Results(block, tests, trials, scores, less_tuned)


def _resampled(
    truth: list[str],
    guesses: list[list[str | None]],
    metrics: list[Metric],
    positive: str | None,
    seed: int,
) -> dict[Metric, counts.Scores]:
    """[observed then resampled, runs] for each metric."""
    labels = sorted({*truth, *filter(None, [positive])})
    columns: list[Sequence[str | None]] = [truth, *guesses]
    table = np.column_stack([class_numbers(column, labels) for column in columns])

    def score(metric: Metric, stack: counts.Counts) -> counts.Scores:
        if metric == "accuracy":
            return counts.accuracy(stack)
        per_class = PER_CLASS[metric.removeprefix("macro_")](stack)
        if metric in PER_CLASS:
            return per_class[..., labels.index(str(positive))]
        return counts.macro(per_class, stack)

    parts: dict[Metric, list[counts.Scores]] = {metric: [] for metric in metrics}
    for stack in paired_confusions(table, len(labels), RESAMPLES, seed):
        for metric, values in parts.items():
            values.append(score(metric, stack))
    return {metric: np.concatenate(values) for metric, values in parts.items()}


def spread(values: Sequence[float] | counts.Scores) -> float | None:
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
