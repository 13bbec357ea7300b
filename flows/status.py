"""`status`: the last runs, the data's age, the champions and what needs attention."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.flows.journal import last_runs
from weibo_mood.flows.servers import running_servers
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.registry.address import may_have_models
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

# A BERT-base checkpoint, its replacement and the finished model take about this much.
ROOM_TO_TRAIN = 4 << 30
_GRACE = timedelta(minutes=15)


@dataclass(frozen=True)
class Status:
    servers: dict[str, str]
    next_run: datetime | None
    runs: list[dict[str, Any]]
    datasets: list[dict[str, Any]]
    champions: dict[str, dict[str, Any] | None]
    attention: list[str]


def read_status(workspace: Workspace) -> Status:
    if not workspace.home.exists():
        raise InputError(
            f"There is no workspace at {workspace.home}. Name one with --home, or start one with "
            "`weibo-mood init`."
        )
    settings, servers = load_settings(workspace), running_servers(workspace)
    runs, champions = last_runs(workspace, 5), _champions(workspace)
    return Status(
        servers=servers,
        next_run=settings.schedule.next_run(datetime.now(UTC)) if servers else None,
        runs=runs,
        datasets=dataset_summaries(Warehouse(workspace)),
        champions=champions,
        attention=_attention(workspace, settings, runs, champions),
    )


def _champions(workspace: Workspace) -> dict[str, dict[str, Any] | None]:
    if not may_have_models(workspace):
        return {}
    from weibo_mood.stages.registry.versions import Registry

    registry = Registry(workspace)
    champions = {label_set: registry.champion(label_set) for label_set in registry.models()}
    return {name: version.summary() if version else None for name, version in champions.items()}


def _attention(
    workspace: Workspace, settings: Settings, runs: list[dict[str, Any]], champions: dict[str, Any]
) -> list[str]:
    notes = []
    if last := next((run for run in runs if run["state"] != "running"), None):
        notes += [*last["problems"], *last["attention"]]
        if last["state"] == "interrupted":
            notes.append("The last run was interrupted. The next goes on from where it stopped.")
    if settings.topics:
        due = runs and settings.schedule.next_run(datetime.fromisoformat(runs[0]["started"]))
        if due and due + _GRACE < datetime.now(UTC):
            busy = runs[0]["state"] == "running"
            cause = "The one before it has not ended." if busy else "Is `weibo-mood up` running?"
            notes.append(f"A run was due at {due:%Y-%m-%d %H:%M}. {cause}")
        elif not runs and not running_servers(workspace):
            notes.append("There are topics to watch, but no run yet. Start `weibo-mood up`.")
    if not any(champions.values()):
        notes.append(
            "There is no champion, so only the starter can score. Train: `weibo-mood run FILE`."
        )
    if (free := shutil.disk_usage(workspace.home).free) < ROOM_TO_TRAIN:
        notes.append(f"Only {free / 2**30:.1f} GiB of disk is free. Try `weibo-mood prune`.")
    return notes
