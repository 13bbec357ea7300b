"""Starts the flows from Python. Bad input is refused first: before Prefect starts, and before
anything in the workspace changes."""

from collections import Counter
from pathlib import Path

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.flows.defaults import label_set_to_train
from weibo_mood.flows.outcome import Outcome, Request
from weibo_mood.flows.session import prefect_session
from weibo_mood.progress import log
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.models.hub import locate
from weibo_mood.stages.models.variants import BASELINE
from weibo_mood.stages.plan import Choice, plan_variants
from weibo_mood.stages.registry.lookup import find_model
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
    if request.choice != Choice() or any(file.by_people for file in files):
        _fetch_encoders(settings, request.choice)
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
    _fetch_encoders(settings, choice)
    with prefect_session(workspace):
        from weibo_mood.flows.train import train

        return train(str(workspace.home), chosen, datasets, choice)


def launch_retrain(workspace: Workspace, reference: str, label_set: str | None) -> Outcome:
    name = find_model(workspace, reference, label_set).name
    with prefect_session(workspace):
        from weibo_mood.flows.train import retrain

        return retrain(str(workspace.home), name)


def _fetch_encoders(settings: Settings, choice: Choice) -> None:
    """Say at once if an encoder can't be had. Stop only if nothing that was asked for is left."""
    encoders = {variant.encoder for variant in plan_variants(settings, choice) if variant.encoder}
    failures = []
    for encoder in sorted(encoders):
        try:
            locate(encoder)
        except WeiboMoodError as error:
            failures.append(error)
    if (
        failures
        and len(failures) == len(encoders)
        and BASELINE not in (choice.variants or settings.variants)
    ):
        raise failures[0]
    for failure in failures:
        log.warning("%s", failure)
