"""From a model's name to its folder.

Importing MLflow takes seconds, so answers are kept in a pointer file. They hold only until the
registry's database changes, which it does when anyone moves an alias, in the MLflow UI too.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from weibo_mood.durable import write_json
from weibo_mood.errors import InputError, NoModelError
from weibo_mood.stages.models.saved import MANIFEST
from weibo_mood.stages.models.starter import STARTER, STARTER_FOLDER, STARTER_LABEL_SET
from weibo_mood.stages.registry.address import (
    CHAMPION,
    PREFIX,
    configured_label_set,
    database,
    may_have_models,
    team_server,
)
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.stages.registry.versions import Registry

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class FoundModel:
    name: str
    folder: Path


def find_model(
    workspace: Workspace, model: str | Path | None = None, label_set: str | None = None
) -> FoundModel:
    """With no model named: the champion, or else the starter if it knows the label set."""
    if model == STARTER:
        return starter()
    try:
        return _find(workspace, model, label_set)
    except NoModelError:
        if model or (label_set or configured_label_set(workspace)) not in (None, STARTER_LABEL_SET):
            raise
        return starter()


def starter() -> FoundModel:
    return _in_folder(STARTER_FOLDER, STARTER)


def _in_folder(folder: Path, name: str) -> FoundModel:
    # The name keys stored predictions, so it must change when the folder's model does.
    digest = hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()[:8]
    return FoundModel(f"{name}#{digest}", folder)


def _find(workspace: Workspace, model: str | Path | None, label_set: str | None) -> FoundModel:
    reference = str(model or CHAMPION)
    if model and ((folder := Path(model).expanduser()) / MANIFEST).is_file():
        return _in_folder(folder.resolve(), folder.resolve().name)
    if not reference.startswith(("models:/", PREFIX)) and len(Path(reference).parts) > 1:
        raise InputError(f"{reference} has no {MANIFEST}. Name a saved model's folder.")
    label_set = label_set or configured_label_set(workspace)
    question = f"{label_set or ''}|{reference}"
    pointers = _pointers(workspace)
    if question in pointers and (workspace.models / pointers[question][1]).exists():
        name, model_id = pointers[question]
        return FoundModel(name, workspace.models / model_id)

    registry = open_registry(workspace)
    stamp, pointers = _stamp(workspace), _pointers(workspace)
    version = registry.resolve(reference, label_set)
    folder = registry.folder(version)
    if stamp:
        pointers[question] = [version.name, folder.name]
        with suppress(OSError):  # A reader may have no right to write here.
            write_json(workspace.models / "pointers.json", {"stamp": stamp, "models": pointers})
    return FoundModel(version.name, folder)


def open_registry(workspace: Workspace) -> "Registry":
    """For reading or changing models that should be there already."""
    if not may_have_models(workspace):
        raise NoModelError(
            f"{workspace.home} has no model yet. Train one with `weibo-mood run FILE`, or name "
            "another workspace with --home or a model's folder with --model."
        )
    from weibo_mood.stages.registry.versions import Registry

    return Registry(workspace)


def refresh_pointers(workspace: Workspace) -> None:
    """Call after changing the registry, so that the next `predict` need not import MLflow."""
    with suppress(NoModelError):
        find_model(workspace)


def _stamp(workspace: Workspace) -> str | None:
    if team_server() or not database(workspace).exists():
        return None
    status = database(workspace).stat()
    return f"{_FORMAT_VERSION}-{status.st_mtime_ns}-{status.st_size}"


def _pointers(workspace: Workspace) -> dict[str, list[str]]:
    path = workspace.models / "pointers.json"
    stored = json.loads(path.read_bytes()) if path.exists() else None
    return stored["models"] if stored and stored["stamp"] == _stamp(workspace) else {}
