"""What a run was asked to do, and what it did. Imports no Prefect."""

from dataclasses import dataclass, field
from typing import Any

from weibo_mood.errors import WeiboMoodError, explain
from weibo_mood.settings import Topic
from weibo_mood.stages.ingest.options import ImportOptions
from weibo_mood.stages.plan import Choice


@dataclass(frozen=True)
class Request:
    """With no files and no topics, a run takes the topics of the workspace's settings."""

    files: list[str] = field(default_factory=list)
    importing: ImportOptions = field(default_factory=ImportOptions)
    topics: list[Topic] = field(default_factory=list)
    since: str | None = None
    until: str | None = None
    choice: Choice = field(default_factory=Choice)
    language: str | None = None


@dataclass(frozen=True)
class TrainedModel:
    variant: str
    version: str
    run_url: str
    newly_trained: bool
    verdict: str
    dev: dict[str, Any]
    test: dict[str, Any]
    seconds: float
    texts_per_second: float | None
    figures: str


@dataclass(frozen=True)
class Problem:
    step: str
    message: str
    exit_status: int = 1

    def __str__(self) -> str:
        return f"{self.step} failed: {self.message}"


@dataclass
class Outcome:
    models: list[TrainedModel] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    champion: str | None = None
    drifted: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)  # What a person should see to.
    findings: list[str] = field(default_factory=list)
    report: str | None = None
    problems: list[Problem] = field(default_factory=list)

    def add(self, other: "Outcome") -> None:
        self.models += other.models
        self.decisions += other.decisions
        self.attention += other.attention
        self.champion = other.champion or self.champion
        self.problems += other.problems

    def checked(self) -> "Outcome":
        if self.problems:
            raise IncompleteError(self)
        return self


class IncompleteError(WeiboMoodError):
    """Some steps failed. What the others did is kept, and is in `outcome`."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome
        self.exit_status = min(problem.exit_status for problem in outcome.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.outcome.problems))


def problem_from(step: str, error: BaseException) -> Problem:
    if isinstance(error, WeiboMoodError | OSError):
        return Problem(step, explain(error), getattr(error, "exit_status", 1))
    return Problem(step, f"{type(error).__name__}: {error}")


COMPARISON_HEADER = [
    *("variant", "version", "dev F1", "test F1", "95% interval", "test accuracy"),
    *("training", "verdict"),
]


def comparison(models: list[TrainedModel]) -> list[list[str]]:
    return [
        [
            model.variant,
            model.version.rpartition("/")[2],
            f"{model.dev['macro_f1']:.4f}",
            f"{model.test['macro_f1']:.4f}",
            "{:.3f} to {:.3f}".format(*model.test["macro_f1_interval"]),
            f"{model.test['accuracy']:.4f}",
            _effort(model) if model.newly_trained else "already trained",
            model.verdict,
        ]
        for model in models
    ]


def _effort(model: TrainedModel) -> str:
    spent = f"{model.seconds:.0f} s" if model.seconds < 120 else f"{model.seconds / 60:.0f} min"
    return f"{spent}, {model.texts_per_second:.1f} texts/s" if model.texts_per_second else spent
