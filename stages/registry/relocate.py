"""MLflow stores absolute paths, and has no call to change them when a workspace is moved."""

import json
import sqlite3
from contextlib import closing

from weibo_mood.durable import write_json
from weibo_mood.stages.registry.address import database
from weibo_mood.workspace import Workspace

_PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
    "model_version_tags": "value",
}


def follow_move(workspace: Workspace) -> None:
    """Without this, a copy of a workspace would write to, and prune, the original's files."""
    note, here = workspace.mlflow / "location.json", f"{workspace.mlflow.as_uri()}/"
    before = json.loads(note.read_bytes())["uri"] if note.exists() else None
    if before == here:
        return
    if before:
        with closing(sqlite3.connect(database(workspace), timeout=60)) as db, db:
            for table, column in _PATH_COLUMNS.items():
                db.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:before) + 1) "
                    f"WHERE instr({column}, :before) = 1",
                    {"here": here, "before": before},
                )
    write_json(note, {"uri": here})
