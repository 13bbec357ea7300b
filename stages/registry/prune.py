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
    if not may_have_models(workspace) and not workspace.checkpoints.exists():
        return Pruned([], [], 0)
    cutoff = datetime.now(UTC) - timedelta(days=days)
    with taking_turns(workspace, "training"), taking_turns(workspace, "promotion"):
        registry = Registry(workspace)
        for label_set in registry.models():
            remember_aliases(registry, label_set)
        versions = [v for label_set in registry.models() for v in registry.versions(label_set)]
        losers = [version for version in versions if _lost(version) and version.created <= cutoff]
        lost_ids = {version.tags["model_id"] for version in losers}
        kept_ids = {version.tags.get("model_id") for version in versions} - lost_ids
        folders = [*workspace.models.glob("*/"), *workspace.evaluations.glob("*/")]
        leftovers = [
            path
            for path in (*workspace.checkpoints.glob("*"), *folders)
            if path.name in lost_ids
            or (path.name not in kept_ids and path.stat().st_mtime <= cutoff.timestamp())
        ]
        size = sum(file.stat().st_size for path in leftovers for file in (path, *path.rglob("*")))
        if not dry_run:
            for version in losers:
                _delete(registry, version)
            for path in leftovers:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return Pruned([version.name for version in losers], leftovers, size)


def _lost(version: Version) -> bool:
    return version.tags.get("verdict") in _LOST and "had_alias" not in version.tags


def _delete(registry: Registry, version: Version) -> None:
    # MLflow only marks things as deleted, so the files are removed here.
    get_artifact_repository(version.tags["files"], tracking_uri=registry.uri).delete_artifacts()
    registry.client.delete_model_version(version.model, str(version.number))
    registry.client.delete_logged_model(version.source.removeprefix("models:/"))
