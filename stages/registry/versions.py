"""The registry: one registered model for each label set, and its versions."""

import json
import logging
import os
import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from weibo_mood.durable import new_folder
from weibo_mood.errors import InputError, NoModelError, WeiboMoodError
from weibo_mood.stages.registry.address import (
    CHAMPION,
    PREFIX,
    configured_label_set,
    team_server,
    tracking_uri,
    without_password,
)
from weibo_mood.stages.registry.relocate import follow_move
from weibo_mood.workspace import Workspace

_MLFLOW_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # Its own seven wait for four minutes, in silence.
}
_REFERENCE = re.compile(r"(?:models:/)?(?P<model>[^/@]+)[/@](?P<which>[^/@]+)")


@dataclass(frozen=True)
class Version:
    label_set: str
    number: int
    aliases: list[str]
    created: datetime
    run_id: str
    source: str
    tags: dict[str, str]

    @property
    def model(self) -> str:
        return PREFIX + self.label_set

    @property
    def name(self) -> str:
        return f"{self.model}/{self.number}"

    @property
    def record(self) -> dict[str, Any]:
        """All that it takes to train this version again."""
        return json.loads(self.tags["record"])

    def summary(self) -> dict[str, Any]:
        scores = {name: self.tags.get(name) for name in ("dev_macro_f1", "test_macro_f1")}
        return {
            "name": self.name,
            "label_set": self.label_set,
            "version": self.number,
            "aliases": self.aliases,
            "created": self.created,
            **{
                name: self.tags.get(name)
                for name in ("variant", "verdict", "reason", "data_digest")
            },
            **{name: score and float(score) for name, score in scores.items()},
        }


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.uri = tracking_uri(workspace)
        for noisy in ("mlflow", "alembic"):
            logging.getLogger(noisy).setLevel(logging.ERROR)
        for name, value in _MLFLOW_DEFAULTS.items():
            os.environ.setdefault(name, value)
        # Two processes must not both create the database's tables.
        with FileLock(workspace.mlflow / "open.lock"):
            try:
                self.client = mlflow.MlflowClient(self.uri, self.uri)
                self.client.search_registered_models(max_results=1)
            except MlflowException as error:
                raise WeiboMoodError(
                    f"MLflow at {without_password(self.uri)} does not answer ({error.error_code}). "
                    "Check that it runs and takes your login, or unset MLFLOW_TRACKING_URI."
                    if team_server()
                    else f"{self.uri} can't be opened: {error.message}"
                ) from None
            if not team_server():
                follow_move(workspace)

    def models(self) -> dict[str, RegisteredModel]:
        """By label set, with the one last trained first."""
        found = self.client.search_registered_models(f"name LIKE '{PREFIX}%'", max_results=1000)
        ordered = sorted(found, key=lambda model: model.tags.get("trained_at", ""), reverse=True)
        return {model.name.removeprefix(PREFIX): model for model in ordered}

    def versions(self, label_set: str) -> list[Version]:
        """Newest first."""
        model = self.models().get(label_set)
        if model is None:
            return []
        quote = '"' if "'" in model.name else "'"
        found = self.client.search_model_versions(f"name = {quote}{model.name}{quote}")
        return sorted((_version(model, version) for version in found), key=lambda v: -v.number)

    def champion(self, label_set: str) -> Version | None:
        return next((v for v in self.versions(label_set) if CHAMPION in v.aliases), None)

    def default_label_set(self, chosen: str | None) -> str:
        known, chosen = list(self.models()), chosen or configured_label_set(self.workspace)
        if not known:
            raise NoModelError("The registry has no model yet. Train one: `weibo-mood run FILE`.")
        if chosen and chosen not in known:
            raise NoModelError(f"{chosen} has no model. Label sets that have: {', '.join(known)}.")
        return chosen or known[0]

    def resolve(self, reference: str, label_set: str | None = None) -> Version:
        """`reference` is an alias, a number, or either after a model's name or `models:/` URI."""
        if parts := _REFERENCE.fullmatch(reference):
            label_set, reference = parts["model"].removeprefix(PREFIX), parts["which"]
        label_set = self.default_label_set(label_set)
        versions = self.versions(label_set)
        for version in versions:
            if reference in (*version.aliases, str(version.number), f"v{version.number}", "latest"):
                return version
        if reference == CHAMPION:
            raise NoModelError(
                f"{label_set} has no champion: no version has passed the gate. `weibo-mood models "
                "list` says why; name a version with --model to use it anyway."
            )
        raise InputError(
            f"{PREFIX}{label_set} has no version or alias {reference}, and that is not a model's "
            "folder. `weibo-mood models list` shows what there is."
        )

    def folder(self, version: Version) -> Path:
        """The version's saved model, fetched from MLflow if this workspace has no copy."""
        if "model_id" not in version.tags:
            raise InputError(
                f"{version.name} was not registered by weibo-mood. Use or promote one that was: "
                "`weibo-mood models list` shows their variants."
            )
        folder = self.workspace.models / Path(version.tags["model_id"]).name
        with FileLock(self.workspace.models / "fetch.lock"):
            if not folder.exists():
                with new_folder(folder) as filling:
                    fetched = mlflow.artifacts.download_artifacts(
                        f"{version.tags['files']}/artifacts/{folder.name}",
                        dst_path=str(filling / "fetched"),
                        tracking_uri=self.uri,
                    )
                    for file in list(Path(fetched).iterdir()):
                        file.rename(filling / file.name)
                    shutil.rmtree(filling / "fetched")
        return folder

    def tag(self, version: Version, **tags: str) -> None:
        for key, value in tags.items():
            self.client.set_model_version_tag(version.model, str(version.number), key, value)

    def note_training(self, label_set: str, labels_through: datetime | None) -> None:
        """`labels_through`: all labels given before this time have now been trained on."""
        name = PREFIX + label_set
        self.client.set_registered_model_tag(name, "trained_at", datetime.now(UTC).isoformat())
        if labels_through:
            self.client.set_registered_model_tag(name, "labels_through", labels_through.isoformat())

    def labels_through(self, label_set: str) -> datetime | None:
        model = self.models().get(label_set)
        noted = model.tags.get("labels_through") if model else None
        return datetime.fromisoformat(noted) if noted else None


def _version(model: RegisteredModel, version: ModelVersion) -> Version:
    aliases = [
        alias for alias, number in model.aliases.items() if int(number) == int(version.version)
    ]
    return Version(
        label_set=model.name.removeprefix(PREFIX),
        number=int(version.version),
        aliases=sorted(aliases),
        created=datetime.fromtimestamp(version.creation_timestamp / 1000, UTC),
        run_id=version.run_id or "",
        source=version.source or "",
        tags=dict(version.tags),
    )
