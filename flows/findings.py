"""What a comparison or a study will do, and what it found. Imports no Prefect."""

from dataclasses import dataclass

from weibo_mood.flows.outcome import IncompleteError, Outcome, Problem
from weibo_mood.stages.studies.estimate import Estimator, duration
from weibo_mood.stages.studies.grid import Plan, Run
from weibo_mood.stages.studies.report import Report
from weibo_mood.stages.studies.trials import Trials


@dataclass(frozen=True)
class Forecast:
    runs: list[Run]
    seconds: dict[str, float]  # By the id of each run that is still to do.

    def __str__(self) -> str:
        if not self.seconds:
            return "Nothing is left to train."
        return (
            f"To train: {len(self.seconds)} of {len(self.runs)} runs, in about "
            f"{duration(sum(self.seconds.values()))}."
        )


def forecast(plan: Plan, store: Trials, given_up: frozenset[str] = frozenset()) -> Forecast:
    runs, estimator = store.all_runs(plan), Estimator(store)
    left = [run for run in runs if not store.get(run.id) and run.id not in given_up]
    return Forecast(runs, {run.id: estimator.seconds(run) for run in left})


@dataclass(frozen=True)
class Findings:
    report: Report
    trained: int = 0
    run_url: str | None = None


class UnfinishedError(IncompleteError):
    """Some runs failed. What the others found is written, and is in `findings`."""

    def __init__(self, findings: Findings, problems: list[Problem]) -> None:
        super().__init__(Outcome(problems=problems))
        self.findings = findings
