"""The tasks of the training flow. They pass digests and names, never tables or models."""

from weibo_mood.flows.outcome import COMPARISON_HEADER, Outcome, Problem, TrainedModel, comparison
from weibo_mood.flows.servers import mlflow_ui
from weibo_mood.flows.steps import step
from weibo_mood.flows.story import pin, plain, table, tally, tell
from weibo_mood.settings import Settings
from weibo_mood.stages.evaluation.evaluate import evaluate_new_model
from weibo_mood.stages.models.saved import read_scores
from weibo_mood.stages.models.variants import Variant
from weibo_mood.stages.registry.address import CHAMPION
from weibo_mood.stages.registry.contest import hold_contest
from weibo_mood.stages.registry.register import register
from weibo_mood.stages.registry.versions import Registry, Version
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Examples, Split, check_examples
from weibo_mood.stages.training.fit import fit
from weibo_mood.warehouse.examples import Snapshot, read_snapshot, recall_snapshot, take_snapshot
from weibo_mood.workspace import Workspace


@step(task_run_name="Split {label_set}")
def split(workspace: Workspace, label_set: str, datasets: list[str] | None) -> Snapshot:
    data = take_snapshot(workspace, label_set, datasets)
    tell("split", f"Examples of {label_set}: {tally(data.rows)}. Digest {data.digest}.")
    check_examples(_examples(workspace, data))
    return data


@step(task_run_name="Recall the data of {version.name}")
def recall(workspace: Workspace, version: Version) -> Snapshot:
    record = version.record
    data = recall_snapshot(workspace, version.label_set, record["datasets"], record["data_digest"])
    tell("split", f"Examples of {version.name}: {tally(data.rows)}. Digest {data.digest}.")
    return data


@step(task_run_name="Train and evaluate {variant.name}")
def fit_and_evaluate(workspace: Workspace, variant: Variant, data: Snapshot, model_id: str) -> bool:
    """Returns whether there was anything to train."""
    folder = workspace.models / model_id
    untrained = not folder.exists()
    if untrained:
        fit(variant, _examples(workspace, data), folder, workspace.checkpoints / f"{model_id}.pt")
    if not read_scores(folder):
        evaluation = workspace.evaluations / model_id
        evaluate_new_model(Scorer(folder), _examples(workspace, data), evaluation)
    return untrained


@step(task_run_name="Register {variant.name}")
def register_model(
    workspace: Workspace, variant: Variant, data: Snapshot, model_id: str
) -> Version:
    scorer = Scorer(workspace.models / model_id)
    return register(Registry(workspace), scorer, workspace.evaluations / model_id, data)


@step(task_run_name="Gate")
def gate(
    workspace: Workspace, settings: Settings, data: Snapshot, is_new: dict[int, bool]
) -> Outcome:
    """`is_new` says, for each of the run's version numbers, whether this run trained it."""
    registry = Registry(workspace)

    def versions() -> list[Version]:
        return [registry.resolve(str(number), data.label_set) for number in is_new]

    decision = hold_contest(registry, versions(), _examples(workspace, data).test, settings.gate)
    ui = mlflow_ui(workspace, settings.servers.mlflow_port)
    models = [_summary(registry, version, is_new[version.number], ui) for version in versions()]
    links = [f"[{model.variant} in MLflow]({model.run_url})" for model in models]
    pin("comparison", table(COMPARISON_HEADER, comparison(models)), *links)
    pin("gate", plain(decision.reason))
    problems = [
        Problem(
            f"Training {version.tags['variant']}",
            f"It collapsed: {version.tags['reason']}. Check the labels, or --set learning_rate.",
        )
        for version in versions()
        if version.tags.get("verdict") == "collapsed" and is_new[version.number]
    ]
    return Outcome(models, [decision.reason], decision.champion, problems=problems)


@step(task_run_name="Record the repeat of {original.name}")
def mark_repeat(
    workspace: Workspace, settings: Settings, original: Version, number: int
) -> Outcome:
    registry, reason = Registry(workspace), f"trained again from the record of {original.name}"
    registry.tag(registry.resolve(str(number), original.label_set), reason=reason, verdict="repeat")
    version = registry.resolve(str(number), original.label_set)
    model = _summary(registry, version, True, mlflow_ui(workspace, settings.servers.mlflow_port))
    return Outcome([model], [f"{version.name} was {reason}. The champion is unchanged."])


def _examples(workspace: Workspace, data: Snapshot) -> Examples:
    splits = {name: Split(*rows) for name, rows in read_snapshot(workspace, data.digest).items()}
    return Examples(data.label_set, **splits)


def _summary(registry: Registry, version: Version, is_new: bool, ui: str) -> TrainedModel:
    scorer = Scorer(registry.folder(version))
    experiment = registry.client.get_run(version.run_id).info.experiment_id
    return TrainedModel(
        variant=scorer.info.variant.name,
        version=version.name,
        run_url=f"{ui}/#/experiments/{experiment}/runs/{version.run_id}",
        newly_trained=is_new,
        verdict="champion" if CHAMPION in version.aliases else version.tags["verdict"],
        dev=scorer.scores["dev"],
        test=scorer.scores["test"],
        seconds=scorer.info.training["seconds"],
        texts_per_second=scorer.info.training.get("texts_per_second"),
        figures=str(registry.workspace.evaluations / scorer.folder.name),
    )
