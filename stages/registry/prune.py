"""Frees disk space: old checkpoints and versions that lost. Never data, never a past champion."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from weibo_mood.locks import taking_turns
from weibo_mood.stages.registry.address import may_have_models
from weibo_mood.stages.registry.promotion import remember_aliases
from weibo_mood.stages.registry.versions import Registry, Version
from weibo_mood.workspace import Workspace

_LOST = ("rejected", "runner-up", "collapsed")


@dataclass(frozen=True)
class Pruned:
    versions: list[str]
    leftovers: list[Path]
    bytes_freed: int  # In the workspace; MLflow's copy of each version is as large again.


def prune(workspace: Workspace, days: float, dry_run: bool = False) -> Pruned:
    """Remove what is older than `days`. The runs, with their scores, stay in MLflow."""
    if not workspace.home.exists():
        return Pruned([], [], 0)
    cutoff = datetime.now(UTC) - timedelta(days=days)
    with taking_turns(workspace, "training"), taking_turns(workspace, "promotion"):
        registry = Registry(workspace) if may_have_models(workspace) else None
        losers = _losers(registry, cutoff) if registry else []
        # A folder that this registry does not know may be another registry's champion.
        parents = (workspace.models, workspace.evaluations)
        lost = [parent / Path(v.tags["model_id"]).name for parent in parents for v in losers]
        unfinished = [
            *workspace.checkpoints.glob("*"),
            *(t for p in parents for t in p.glob(".*.tmp")),
        ]
        leftovers = [
            *filter(Path.exists, lost),
            *(path for path in unfinished if path.stat().st_mtime <= cutoff.timestamp()),
        ]
        size = sum(file.stat().st_size for path in leftovers for file in (path, *path.rglob("*")))
        if not dry_run:
            if registry:
                _delete(registry, losers)
            for path in leftovers:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return Pruned([version.name for version in losers], leftovers, size)


def _losers(registry: Registry, cutoff: datetime) -> list[Version]:
    for label_set in registry.models():
        remember_aliases(registry, label_set)
    versions = [version for name in registry.models() for version in registry.versions(name)]
    lost = [
        version
        for version in versions
        if version.tags.get("verdict") in _LOST
        and "had_alias" not in version.tags
        and version.created <= cutoff
    ]
    # A student that stays is distilled again from its teacher.
    teachers = {v.record["variant"].get("teacher") for v in versions if v not in lost}
    return [version for version in lost if version.name not in teachers]


def _delete(registry: Registry, versions: list[Version]) -> None:
    for version in versions:
        # MLflow only marks things as deleted, so the files are removed here.
        get_artifact_repository(version.tags["files"], tracking_uri=registry.uri).delete_artifacts()
        registry.client.delete_model_version(version.model, str(version.number))
        registry.client.delete_logged_model(version.source.removeprefix("models:/"))
