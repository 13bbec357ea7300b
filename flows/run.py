"""The main flow: import or crawl, clean, measure drift, train if due, score, report."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from prefect import flow
from prefect.runtime import flow_run

from weibo_mood.crawlers.api import datasets_for
from weibo_mood.errors import InputError, NoModelError
from weibo_mood.flows import run_tasks as tasks
from weibo_mood.flows.catch_up import cancel_overdue_runs, close_killed_run
from weibo_mood.flows.defaults import distilling, label_set_to_train, workspace_at
from weibo_mood.flows.journal import journal
from weibo_mood.flows.outcome import IncompleteError, Outcome, Request, problem_from
from weibo_mood.flows.remote_training import train_remotely
from weibo_mood.flows.steps import result_or_problem
from weibo_mood.flows.train import train
from weibo_mood.flows.workers import workers
from weibo_mood.locks import taking_turns
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.registry.lookup import find_model
from weibo_mood.warehouse.examples import label_sets
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@flow(
    name="weibo-mood", flow_run_name=lambda: f"Run of {datetime.now().astimezone():%Y-%m-%d %H:%M}"
)
def run(home: str, request: Request | None = None, train_deployment: str | None = None) -> Outcome:
    """Collect what is new, retrain if that is due, score it and report.

    `train_deployment` names a deployment of the training flow, to train on another machine.
    """
    workspace, request = workspace_at(home), request or Request()
    with _the_only_run(workspace) as outcome:
        settings = load_settings(workspace)
        imported = tasks.import_(workspace, request) if request.files else []
        crawled = _crawl(workspace, settings, request, outcome)
        tasks.clean(workspace, settings)

        # Where there are topics, files are there to teach, and the report is on the topics.
        datasets = _stored(workspace, crawled or [file.dataset for file in imported])
        if datasets and (crawled or not imported):
            _measure_drift(workspace, settings, datasets, outcome)

        label_set = request.importing.label_set or settings.label_set
        taught = [file.label_set for file in imported if file.label_set and file.by_people]
        given = list(dict.fromkeys(taught))
        asked = bool(given) or request.choice != Choice()
        for name in filter(None, given or [label_set_to_train(workspace, label_set)]):
            drifted = bool(outcome.drifted)
            if not asked and (waiting := tasks.reason_to_wait(workspace, settings, name, drifted)):
                outcome.add(waiting)
                if settings.retrain.distill and not waiting.attention:
                    _distill(workspace, name, train_deployment, outcome)
            else:
                _train(workspace, name, request.choice, train_deployment, outcome)

        label_set = given[-1] if given else label_set
        _score_and_report(workspace, settings, request, label_set, datasets, outcome)
    return outcome.checked()


@contextmanager
def _the_only_run(workspace: Workspace) -> Iterator[Outcome]:
    with taking_turns(workspace, "run"):
        close_killed_run(workspace)
        cancel_overdue_runs()
        with journal(workspace, str(flow_run.id)) as outcome:
            yield outcome


def _crawl(
    workspace: Workspace, settings: Settings, request: Request, outcome: Outcome
) -> list[str]:
    """Returns the topics' data sets. After a blocked crawl, the run goes on with what they hold."""
    datasets = []
    for topic in request.topics or ([] if request.files else settings.topics):
        state = tasks.crawl(workspace, topic, request.since, request.until, return_state=True)
        summary = result_or_problem(state, f"Crawling {topic.keyword}", outcome)
        if summary and summary.limit_reached:
            outcome.attention.append(
                f"The crawl of {topic.keyword} stopped at its limit, and is falling behind. Raise "
                "the limit, run more often, or narrow the keyword."
            )
        datasets += datasets_for([topic.keyword], topic.dataset)
    return datasets


def _stored(workspace: Workspace, wanted: list[str]) -> list[str]:
    """Those of the wanted data sets that have texts; with none wanted, all."""
    stored = [row["dataset"] for row in dataset_summaries(Warehouse(workspace))]
    return [name for name in stored if name in wanted or not wanted]


def _measure_drift(
    workspace: Workspace, settings: Settings, datasets: list[str], outcome: Outcome
) -> None:
    state = tasks.drift(workspace, settings, datasets, return_state=True)
    outcome.drifted = result_or_problem(state, "Measuring drift", outcome) or []
    outcome.attention += [
        f"The text of {name} has drifted. Label some of it: `weibo-mood annotate`."
        for name in outcome.drifted
    ]


def _train(
    workspace: Workspace, label_set: str, choice: Choice, deployment: str | None, outcome: Outcome
) -> None:
    if deployment:
        outcome.add(train_remotely(workspace, deployment, label_set, choice))
        return
    state = train(str(workspace.home), label_set, choice=choice, return_state=True)
    result = state.result(raise_on_failure=False)
    if isinstance(result, IncompleteError):
        outcome.add(result.outcome)
    elif trained := result_or_problem(state, f"Training {label_set}", outcome):
        outcome.add(trained)


def _distill(
    workspace: Workspace, label_set: str, deployment: str | None, outcome: Outcome
) -> None:
    try:
        choice = distilling(workspace, label_set)
    except InputError as error:
        outcome.attention.append(f"Nothing was distilled. {error}")
    else:
        _train(workspace, label_set, choice, deployment, outcome)


def _score_and_report(
    workspace: Workspace,
    settings: Settings,
    request: Request,
    label_set: str | None,
    datasets: list[str],
    outcome: Outcome,
) -> None:
    try:
        model = find_model(workspace, None, label_set)
    except NoModelError as error:
        labelled = label_sets(Warehouse(workspace))
        if labelled and label_set and label_set not in labelled:  # Most likely a typo.
            outcome.problems.append(problem_from("Scoring", error))
            return
        outcome.decisions.append(
            "Nothing was scored, as there is no champion. Label texts with `weibo-mood annotate`, "
            "or give `weibo-mood run` a labelled file."
        )
        return
    outcome.champion = model.name
    if not datasets:
        return
    with workers(settings.ray_address) as pool:
        shared = {"workspace": workspace, "model": model, "datasets": datasets}
        calls = [{**shared, "shard": (shard, pool.shards)} for shard in range(pool.shards)]
        scored = [result_or_problem(s, "Scoring", outcome) for s in pool.run(tasks.score, calls)]
    if None not in scored:
        state = tasks.report(workspace, model, datasets, request.language, return_state=True)
        if report := result_or_problem(state, "The report", outcome):
            outcome.report, outcome.findings = str(report.path), report.findings
