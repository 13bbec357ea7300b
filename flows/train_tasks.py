"""The tasks of the training flow. They pass digests and names, never tables or models."""

import shutil
from dataclasses import replace

from weibo_mood.durable import new_folder
from weibo_mood.errors import InputError
from weibo_mood.flows.outcome import COMPARISON_HEADER, Outcome, Problem, TrainedModel, comparison
from weibo_mood.flows.servers import mlflow_ui
from weibo_mood.flows.steps import step
from weibo_mood.flows.story import pin, tally, tell
from weibo_mood.settings import Settings
from weibo_mood.stages.evaluation.evaluate import evaluate_new_model
from weibo_mood.stages.markdown import plain, table
from weibo_mood.stages.models.saved import SCORES, read_scores
from weibo_mood.stages.models.starter import STARTER
from weibo_mood.stages.models.variants import Variant
from weibo_mood.stages.plan import Choice, model_id, plan_variants
from weibo_mood.stages.registry.address import CHAMPION
from weibo_mood.stages.registry.contest import hold_contest
from weibo_mood.stages.registry.lookup import find_model, starter
from weibo_mood.stages.registry.promotion import promote
from weibo_mood.stages.registry.register import register
from weibo_mood.stages.registry.versions import Registry, Version
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.starter_rules import starter_competes, with_default_encoder
from weibo_mood.stages.training.data import Examples, Split, check_examples
from weibo_mood.stages.training.fit import fit
from weibo_mood.warehouse.examples import (
    Snapshot,
    read_snapshot,
    recall_snapshot,
    take_snapshot,
    unlabelled_digest,
    unlabelled_texts,
)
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
    if record["variant"]["name"] == STARTER:
        raise InputError(
            f"{version.name} is the starter, which was not trained on this workspace's data. "
            "To fine-tune it, use `weibo-mood train --encoder starter`."
        )
    data = recall_snapshot(workspace, version.label_set, record["datasets"], record["data_digest"])
    tell("split", f"Examples of {version.name}: {tally(data.rows)}. Digest {data.digest}.")
    return data


def plan(workspace: Workspace, settings: Settings, choice: Choice, data: Snapshot) -> list[Variant]:
    examples = _examples(workspace, data)
    registry = Registry(workspace)
    champion = registry.champion(data.label_set)
    folder = registry.folder(champion) if champion else None
    choice = with_default_encoder(settings, choice, examples, folder)
    return plan_variants(settings, choice, examples.train.texts)


def identify(workspace: Workspace, variant: Variant, data: Snapshot, attempt: str) -> str:
    """The model's id, which covers the unlabelled texts and the teacher where it has them."""
    inputs = data.digest
    if variant.reads_unlabelled:
        inputs += unlabelled_digest(workspace, data.label_set, variant.recipe.pool_size)
    if variant.teacher:
        inputs += find_model(workspace, variant.teacher).name
    return model_id(variant, inputs, attempt)


@step(task_run_name="Train and evaluate {variant.name}")
def fit_and_evaluate(workspace: Workspace, variant: Variant, data: Snapshot, model_id: str) -> bool:
    """Returns whether there was anything to train."""
    folder = workspace.models / model_id
    untrained = not folder.exists()
    if untrained:
        examples, teacher = _examples(workspace, data), None
        if variant.reads_unlabelled:
            pool = unlabelled_texts(workspace, data.label_set, variant.recipe.pool_size)
            examples = replace(examples, unlabelled=pool)
        if variant.teacher:
            found = find_model(workspace, variant.teacher)
            teacher = Scorer(found.folder, found.name)
        fit(variant, examples, folder, workspace.checkpoints / f"{model_id}.pt", teacher)
    _evaluate(workspace, data, model_id)
    return untrained


@step(task_run_name="Enter the starter")
def enter_starter(workspace: Workspace, data: Snapshot) -> dict[int, bool]:
    """Where its moods have no champion yet, the starter becomes the one to beat."""
    registry = Registry(workspace)
    if registry.champion(data.label_set) or not starter_competes(_examples(workspace, data)):
        return {}
    found = starter()
    folder = workspace.models / found.name.replace("#", "-")
    if not folder.exists():
        with new_folder(folder) as filling:  # It is scored anew, on this workspace's rows.
            for file in found.folder.iterdir():
                if file.name != SCORES:
                    shutil.copyfile(file, filling / file.name)
    _evaluate(workspace, data, folder.name)
    version = register(registry, Scorer(folder), workspace.evaluations / folder.name, data)
    reason = "it comes with weibo-mood, as the model to beat"
    promote(registry, version, reason, by="gate")
    registry.tag(version, reason=reason, verdict="promoted")
    return {version.number: False}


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

    trained_here = [version for version in versions() if version.tags["variant"] != STARTER]
    decision = hold_contest(registry, trained_here, _examples(workspace, data).test, settings.gate)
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


def _evaluate(workspace: Workspace, data: Snapshot, model_id: str) -> None:
    if not read_scores(folder := workspace.models / model_id):
        evaluation = workspace.evaluations / model_id
        evaluate_new_model(Scorer(folder), _examples(workspace, data), evaluation)


def _examples(workspace: Workspace, data: Snapshot) -> Examples:
    splits = {name: Split(*rows) for name, rows in read_snapshot(workspace, data.digest).items()}
    return Examples(data.label_set, splits["train"], splits["dev"], splits["test"])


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
