"""The one folder that holds everything a user's runs produce."""

import os
from dataclasses import dataclass
from pathlib import Path

DEFAULT_HOME = "weibo-mood-data"


@dataclass(frozen=True)
class Workspace:
    home: Path

    @classmethod
    def at(cls, home: str | Path | None = None) -> "Workspace":
        """The workspace named, else `WEIBO_MOOD_HOME`, else the default. Creates nothing."""
        chosen = home or os.environ.get("WEIBO_MOOD_HOME") or DEFAULT_HOME
        return cls(Path(chosen).expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.home / "weibo-mood.toml"

    @property
    def warehouse(self) -> Path:
        return self.home / "warehouse"

    @property
    def snapshots(self) -> Path:
        return self.home / "snapshots"

    @property
    def crawl_state(self) -> Path:
        return self.home / "crawl"

    @property
    def models(self) -> Path:
        return self.home / "models"

    @property
    def evaluations(self) -> Path:
        return self.home / "evaluations"

    @property
    def checkpoints(self) -> Path:
        return self.home / "checkpoints"

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def datasets(self) -> Path:
        return self.home / "datasets"

    @property
    def trials(self) -> Path:
        return self.home / "trials"

    @property
    def studies(self) -> Path:
        return self.home / "studies"

    @property
    def runs(self) -> Path:
        return self.home / "runs"

    @property
    def logs(self) -> Path:
        return self.home / "logs"

    @property
    def mlflow(self) -> Path:
        return self.home / "mlflow"

    @property
    def prefect(self) -> Path:
        return self.home / "prefect"
