"""What a flow works on where the user did not say."""

from collections.abc import Sequence
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.stages.registry.address import may_have_models
from weibo_mood.stages.registry.lookup import open_registry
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
