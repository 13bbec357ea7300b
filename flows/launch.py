"""Starts the flows from Python. Bad input is refused first: before Prefect starts, and before
anything in the workspace changes."""

from collections import Counter
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.flows.defaults import distilling, label_set_to_train
from weibo_mood.flows.downloads import fetch_encoders
from weibo_mood.flows.outcome import Outcome, Request
from weibo_mood.flows.session import prefect_session
from weibo_mood.progress import log
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.stages.models.saved import read_info
from weibo_mood.stages.models.variants import BASELINE
from weibo_mood.stages.plan import Choice, plan_variants
from weibo_mood.stages.registry.lookup import find_model
from weibo_mood.stages.starter_rules import may_start_from_the_starter
from weibo_mood.stages.training.data import untrainable
from weibo_mood.warehouse.examples import label_counts, label_sets
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


def launch_run(workspace: Workspace, request: Request) -> Outcome:
    settings, warehouse = load_settings(workspace), Warehouse(workspace)
    plan_variants(settings, request.choice)
    if not (request.files or request.topics or settings.topics or dataset_summaries(warehouse)):
        raise InputError(
            "There is nothing to run on. Give a file or --keyword, list topics in "
            f"{workspace.settings_file} (`weibo-mood init` writes it), or try `weibo-mood demo`."
        )

    def check_labels(label_set: str, rows: Counter[str]) -> None:
        if reason := untrainable(label_set, rows + label_counts(warehouse, label_set)):
            raise InputError(f"{', '.join(Path(file).name for file in request.files)}: {reason}")

    log.disabled = True  # The real import will say the same.
    try:
        files = import_files(
            workspace, request.files, request.importing, check_labels, dry_run=True
        )
    finally:
        log.disabled = False
    taught = [path for path, file in zip(request.files, files, strict=True) if file.by_people]
    if taught or request.choice != Choice():
        sample = _first_texts(taught[0], request) if taught else _stored_texts(warehouse, None)
        _fetch_encoders(settings, request.choice, sample)
    with prefect_session(workspace):
        from weibo_mood.flows.run import run

        return run(str(workspace.home), request)


def launch_train(
    workspace: Workspace, datasets: list[str] | None, label_set: str | None, choice: Choice
) -> Outcome:
    settings, warehouse = load_settings(workspace), Warehouse(workspace)
    plan_variants(settings, choice)
    stored = [row["dataset"] for row in dataset_summaries(warehouse)]
    if missing := [name for name in datasets or [] if name not in stored]:
        raise InputError(
            f"There is no data set {missing[0]}. {workspace.home} has: "
            f"{', '.join(stored) or 'none'}. Add one with `weibo-mood import FILE`."
        )
    chosen = _trainable(workspace, settings, label_set, datasets)
    _fetch_encoders(settings, choice, _stored_texts(warehouse, chosen))
    with prefect_session(workspace):
        from weibo_mood.flows.train import train

        return train(str(workspace.home), chosen, datasets, choice)


def launch_distill(
    workspace: Workspace, teacher: str | None, label_set: str | None, choice: Choice
) -> Outcome:
    if teacher and not label_set:
        label_set = read_info(find_model(workspace, teacher).folder).label_set
    chosen = _trainable(workspace, load_settings(workspace), label_set, None)
    return launch_train(workspace, None, chosen, distilling(workspace, chosen, teacher, choice))


def _trainable(
    workspace: Workspace, settings: Settings, label_set: str | None, datasets: list[str] | None
) -> str:
    warehouse = Warehouse(workspace)
    chosen = label_set_to_train(workspace, label_set or settings.label_set, datasets)
    if not chosen and not label_set:
        chosen = label_set_to_train(workspace, None, datasets)
    if not chosen:
        found = ", ".join(label_sets(warehouse, datasets))
        raise InputError(
            f"There are no labels in {label_set}. Choose with --label-set: {found}."
            if found
            else f"{', '.join(datasets or [str(workspace.home)])} has no labels to train on. "
            "Import a labelled file, or label texts with `weibo-mood annotate`."
        )
    if reason := untrainable(chosen, label_counts(warehouse, chosen)):
        raise InputError(reason)
    return chosen


def launch_retrain(workspace: Workspace, reference: str, label_set: str | None) -> Outcome:
    name = find_model(workspace, reference, label_set).name
    with prefect_session(workspace):
        from weibo_mood.flows.train import retrain

        return retrain(str(workspace.home), name)


def _first_texts(file: str, request: Request) -> list[str]:
    return next(read_table(Path(file), request.importing.read).batches()).texts


def _stored_texts(warehouse: Warehouse, label_set: str | None) -> list[str]:
    query = """
        SELECT text FROM stored.texts SEMI JOIN (
            FROM stored.labels WHERE label_set = coalesce($label_set, label_set)
        ) USING (text_id) LIMIT 1000
    """
    with warehouse.connect() as connection:
        return [text for (text,) in connection.execute(query, {"label_set": label_set}).fetchall()]


def _fetch_encoders(settings: Settings, choice: Choice, sample: list[str]) -> None:
    if may_start_from_the_starter(settings, choice, sample):
        return  # It needs no download.
    asked_for_baseline = BASELINE in (choice.variants or settings.variants or [])
    fetch_encoders(plan_variants(settings, choice, sample)[0 if asked_for_baseline else 1 :])
