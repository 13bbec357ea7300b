"""The tasks of the main flow, but for training's."""

from weibo_mood.crawlers.api import CrawlSummary, crawl_search
from weibo_mood.flows.outcome import Outcome, Request
from weibo_mood.flows.steps import step
from weibo_mood.flows.story import pin, tally, tell
from weibo_mood.settings import Settings, Topic
from weibo_mood.stages.backlog import clean_backlog, score_backlog
from weibo_mood.stages.ingest.importer import ImportResult, import_files
from weibo_mood.stages.labels.check import check_imported
from weibo_mood.stages.markdown import plain
from weibo_mood.stages.registry.lookup import FoundModel
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.stages.report.build import ReportResult, write_report
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import untrainable
from weibo_mood.warehouse.derived import clean_outcomes
from weibo_mood.warehouse.examples import label_counts
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@step(task_run_name="Import")
def import_(workspace: Workspace, request: Request) -> list[ImportResult]:
    results = import_files(workspace, request.files, request.importing)
    tell("import", *map(str, results))
    if findings := check_imported(workspace, results):
        tell("check", *findings)
    return results


@step(task_run_name="Crawl {topic.keyword}")
def crawl(workspace: Workspace, topic: Topic, since: str | None, until: str | None) -> CrawlSummary:
    summary = crawl_search(
        workspace,
        [topic.keyword],
        dataset=topic.dataset,
        limit=topic.limit,
        base_url=topic.base_url,
        since=since,
        until=until,
    )
    tell("crawl", str(summary))
    return summary


@step(task_run_name="Clean and truncate")
def clean(workspace: Workspace, settings: Settings) -> None:
    warehouse = Warehouse(workspace)
    new = clean_backlog(warehouse, settings.text)
    in_all = tally(clean_outcomes(warehouse)) or "none"
    tell("clean", f"Cleaned {new:,} new texts. In all: {in_all}.")


@step(task_run_name="Measure drift")
def drift(workspace: Workspace, settings: Settings, datasets: list[str]) -> list[str]:
    """The data sets that have drifted."""
    from weibo_mood.stages.evaluation.drift import measure_drift

    warehouse = Warehouse(workspace)
    measured = [measure_drift(warehouse, name, settings.retrain.drift_auc) for name in datasets]
    tell("drift", *(f"Drift in {result}." for result in measured))
    return [result.dataset for result in measured if result.drifted]


@step(task_run_name="Is {label_set} due for training?")
def reason_to_wait(
    workspace: Workspace, settings: Settings, label_set: str, drifted: bool
) -> Outcome | None:
    """None if it is due; if not, an outcome that says why."""
    warehouse = Warehouse(workspace)
    if obstacle := untrainable(label_set, label_counts(warehouse, label_set)):
        pin("retraining", plain(obstacle))
        return Outcome(attention=[obstacle])
    new = label_counts(warehouse, label_set, Registry(workspace).labels_through(label_set)).total()
    wanted = 1 if drifted else settings.retrain.min_new_labels
    reason = f"{new:,} new labels, and it takes {wanted:,}{' after drift' if drifted else ''}."
    decision = f"{'Training' if new >= wanted else 'Not training'} {label_set}: {reason}"
    if new >= wanted:
        tell("retraining", decision)
        return None
    pin("retraining", plain(decision))
    return Outcome(decisions=[decision])


@step(task_run_name="Score with {model.name}")
def score(
    workspace: Workspace, model: FoundModel, datasets: list[str], shard: tuple[int, int]
) -> int:
    scored = score_backlog(Warehouse(workspace), Scorer(model.folder, model.name), datasets, shard)
    tell("score", f"Scored {scored:,} new texts with {model.name}.")
    return scored


@step(task_run_name="Report")
def report(
    workspace: Workspace, model: FoundModel, datasets: list[str], language: str | None
) -> ReportResult:
    scorer = Scorer(model.folder, model.name)
    result = write_report(workspace, scorer, datasets=datasets, language=language)
    pin("report", *map(plain, [*result.findings, str(result.path)]))
    return result
