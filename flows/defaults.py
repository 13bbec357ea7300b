"""What a flow works on where the user did not say."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.stages.models.saved import is_small, read_info
from weibo_mood.stages.models.starter import STARTER
from weibo_mood.stages.models.variants import STUDENT
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.registry.address import may_have_models
from weibo_mood.stages.registry.lookup import find_model, open_registry
from weibo_mood.warehouse.examples import label_sets
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


def workspace_at(home: str) -> Workspace:
    """A worker runs in a temporary folder, where a relative path would be an empty workspace."""
    if not Path(home).is_absolute():
        raise InputError(
            f"The flow's home is {home!r}, not a full path. Deploy again with WEIBO_MOOD_HOME set."
        )
    return Workspace.at(home)


def label_set_to_train(
    workspace: Workspace, chosen: str | None, datasets: Sequence[str] | None = None
) -> str | None:
    """The one chosen, else the one last trained, else the one last labelled, if it has labels."""
    labelled = label_sets(Warehouse(workspace), datasets)
    if chosen:
        return chosen if chosen in labelled else None
    ask_registry = len(labelled) > 1 and may_have_models(workspace)
    trained = open_registry(workspace).models() if ask_registry else {}
    return next((name for name in (*trained, *labelled) if name in labelled), None)


def distilling(
    workspace: Workspace, label_set: str, teacher: str | None = None, choice: Choice | None = None
) -> Choice:
    """What `distill` trains. The teacher is by default the champion, or the one that taught it."""
    found = find_model(workspace, teacher, label_set)
    info = read_info(found.folder)
    if not teacher and info.variant.name.startswith(STUDENT) and info.variant.teacher:
        return distilling(workspace, label_set, info.variant.teacher, choice)
    if not teacher and is_small(info):
        raise InputError(
            f"The champion of {label_set}, {found.name} ({info.variant.name}), is a small model "
            "already. Train a teacher with `weibo-mood train --variant bert`, or name one with "
            "--teacher."
        )
    # A version by its number, as an alias would name another model tomorrow.
    reference = (
        STARTER if teacher == STARTER else str(found.folder) if "#" in found.name else found.name
    )
    return replace(choice or Choice(), variants=[STUDENT], recipe="distil", teacher=reference)
