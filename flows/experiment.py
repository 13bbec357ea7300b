"""What `compare` and `study` share: train what is missing, log it, and write the report."""

from collections.abc import Iterator

from weibo_mood.flows.findings import Findings, UnfinishedError, forecast
from weibo_mood.flows.outcome import Outcome, Problem
from weibo_mood.flows.servers import mlflow_ui
from weibo_mood.flows.steps import result_or_problem, step
from weibo_mood.flows.story import pin, tell
from weibo_mood.flows.workers import Cluster, Here, workers
from weibo_mood.locks import taking_turns
from weibo_mood.progress import log
from weibo_mood.settings import load_settings
from weibo_mood.stages.registry.comparisons import recording
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.stages.studies.estimate import work
from weibo_mood.stages.studies.grid import Plan, Run
from weibo_mood.stages.studies.markup import markdown
from weibo_mood.stages.studies.report import write_report
from weibo_mood.stages.studies.trials import Trials, run_trial
from weibo_mood.workspace import Workspace


def conduct(workspace: Workspace, plan: Plan) -> Findings:
    settings, store = load_settings(workspace), Trials(workspace)
    failed: dict[str, Problem] = {}
    trained: set[str] = set()
    tell("plan", str(forecast(plan, store)))
    with recording(Registry(workspace), plan) as record, workers(settings.ray_address) as pool:
        # Seed by seed, so that a study that is stopped early has whole tables.
        for repeat in range(plan.repeats):
            runs = store.runs_for(plan, repeat)
            for run, problem in _train_missing(store, runs, pool):
                if problem:
                    failed[run.id] = problem
                    record.add_failure(run, problem.message)
                elif trial := store.get(run.id):
                    trained.add(run.id)
                    record.add_trial(run, trial, is_new=True)
                log.info("%s", forecast(plan, store, frozenset(failed)))
            for run in runs:
                if run.id not in trained and (trial := store.get(run.id)):
                    record.add_trial(run, trial, is_new=False)
        report = write_report(plan, store, list(map(str, failed.values())))
        record.add_report(report)
        ui = mlflow_ui(workspace, settings.servers.mlflow_port)
        url = f"{ui}/#/experiments/{record.experiment_id}/runs/{record.run_id}"
        listings = [listing for listing in (report.claims, *report.tables) if listing.shown]
        pin("findings", *map(markdown, listings), f"[The runs in MLflow]({url})")
        findings = Findings(report, len(trained), url)
        if failed:
            raise UnfinishedError(findings, list(failed.values()))
    return findings


def _train_missing(
    store: Trials, runs: list[Run], pool: Here | Cluster
) -> Iterator[tuple[Run, Problem | None]]:
    workspace = store.workspace
    for start in range(0, len(runs), pool.shards):
        batch, ended = runs[start : start + pool.shards], []
        if all(store.get(run.id) for run in batch):
            continue
        # Held for a batch at a time: a study of days must not keep the nightly training waiting.
        with taking_turns(workspace, "training"):
            missing = [run for run in batch if not store.get(run.id)]
            calls = [{"workspace": workspace, "run": run, "work": work(run)} for run in missing]
            for run, state in zip(missing, pool.run(_train_and_score, calls), strict=True):
                outcome = Outcome()
                result_or_problem(state, run.name, outcome)
                ended.append((run, next(iter(outcome.problems), None)))
        yield from ended


@step(task_run_name="Train and score {run.name}")
def _train_and_score(workspace: Workspace, run: Run, work: float) -> None:
    log.info("Starting %s.", run.name)
    run_trial(workspace, run, work)
