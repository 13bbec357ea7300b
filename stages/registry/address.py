"""Where the registry is and how its models are named. Imports no MLflow."""

import os
from pathlib import Path

from weibo_mood.workspace import Workspace

CHAMPION = "champion"
PREFIX = "weibo-mood-"


def team_server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database(workspace: Workspace) -> Path:
    return workspace.mlflow / "mlflow.db"


def tracking_uri(workspace: Workspace) -> str:
    return team_server() or f"sqlite:///{database(workspace).as_posix()}"


def may_have_models(workspace: Workspace) -> bool:
    """Asking MLflow would create its database, and a look-up should create nothing."""
    return bool(team_server()) or database(workspace).exists()
