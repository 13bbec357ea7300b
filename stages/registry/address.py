"""Where the registry is and how its models are named. Imports no MLflow."""

import os
from pathlib import Path
from urllib.parse import urlsplit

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


def without_password(uri: str) -> str:
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")


def configured_label_set(workspace: Workspace) -> str | None:
    if not (workspace.settings_file.exists() or "WEIBO_MOOD_LABEL_SET" in os.environ):
        return None  # Spares a quick `predict` the import of pydantic.
    from weibo_mood.settings import load_settings

    return load_settings(workspace).label_set
