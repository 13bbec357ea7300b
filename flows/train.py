"""The training flow: split, train and evaluate each variant, register, gate."""

from prefect import flow

from weibo_mood.flows import train_tasks as tasks
from weibo_mood.flows.defaults import workspace_at
from weibo_mood.flows.outcome import Outcome
from weibo_mood.flows.steps import result_or_problem
from weibo_mood.flows.workers import workers
from weibo_mood.locks import taking_turns
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.models.starter import STARTER_LABEL_SET
from weibo_mood.stages.models.variants import Variant
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.registry.lookup import refresh_pointers
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.warehouse.examples import Snapshot
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@flow(name="train", flow_run_name="Train {label_set}")
def train(
    home: str, label_set: str, datasets: list[str] | None = None, choice: Choice | None = None
) -> Outcome:
    """Train each variant on a label set's examples, and put the best on dev to the gate."""
    workspace = workspace_at(home)
    settings = load_settings(workspace)
    choice = choice or Choice()
    with taking_turns(workspace, "training"):
        clean_backlog(Warehouse(workspace), settings.text)  # The split compares clean texts too.
        data = tasks.split(workspace, label_set, datasets)
        variants, outcome = tasks.plan(workspace, settings, choice, data), Outcome()
        if is_new := _make_versions(workspace, settings, data, variants, outcome):
            if label_set == STARTER_LABEL_SET:
                is_new |= tasks.enter_starter(workspace, data)
            outcome.add(tasks.gate(workspace, settings, data, is_new))
            covers_all = datasets is None and not (outcome.problems or choice.teacher)
            Registry(workspace).note_training(label_set, data.taken_at if covers_all else None)
        refresh_pointers(workspace)
    return outcome.checked()


@flow(name="retrain", flow_run_name="Retrain {reference}")
def retrain(home: str, reference: str, label_set: str | None = None) -> Outcome:
    """Train a version again from its record: the same rows, settings and seed.

    It meets no gate, or looking into a rolled-back version would promote it again.
    """
    workspace = workspace_at(home)
    version = Registry(workspace).resolve(reference, label_set)
    variant = Variant.from_json(version.record["variant"])
    with taking_turns(workspace, "training"):
        data = tasks.recall(workspace, version)
        # The same until this attempt is registered, so that it too resumes after a kill.
        attempt = Registry(workspace).versions(version.label_set)[0].name
        settings, outcome = load_settings(workspace), Outcome()
        for number in _make_versions(workspace, settings, data, [variant], outcome, attempt):
            outcome.add(tasks.mark_repeat(workspace, settings, version, number))
        refresh_pointers(workspace)
    return outcome.checked()


def _make_versions(
    workspace: Workspace,
    settings: Settings,
    data: Snapshot,
    variants: list[Variant],
    outcome: Outcome,
    attempt: str = "",
) -> dict[int, bool]:
    """The versions' numbers, each with whether it was trained now. Failures go into `outcome`."""
    is_new = {}
    calls = [
        {
            "workspace": workspace,
            "variant": variant,
            "data": data,
            "model_id": tasks.identify(workspace, variant, data, attempt),
        }
        for variant in variants
    ]
    with workers(settings.ray_address) as pool:
        states = pool.run(tasks.fit_and_evaluate, calls)
        for variant, call, state in zip(variants, calls, states, strict=True):
            trained = result_or_problem(state, f"Training {variant.name}", outcome)
            if trained is not None:
                state = tasks.register_model(**call, return_state=True)
                if version := result_or_problem(state, f"Registering {variant.name}", outcome):
                    is_new[version.number] = trained
    return is_new
