"""A small file for each run, so that `status` can tell what happened without any server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from weibo_mood.durable import write_json
from weibo_mood.flows.outcome import Outcome, problem_from
from weibo_mood.locks import is_busy
from weibo_mood.workspace import Workspace

_FORMAT_VERSION = 1


@contextmanager
def journal(workspace: Workspace, flow_run: str) -> Iterator[Outcome]:
    started, outcome = datetime.now(UTC), Outcome()

    def write(state: str) -> None:
        entry = {
            "format": _FORMAT_VERSION,
            "flow_run": flow_run,
            "started": started.isoformat(),
            "seconds": round((datetime.now(UTC) - started).total_seconds()),
            "state": state,
            "decisions": outcome.decisions,
            "attention": outcome.attention,
            "report": outcome.report,
            "problems": [str(problem) for problem in outcome.problems],
        }
        write_json(workspace.runs / f"{started:%Y%m%dT%H%M%S.%f}.json", entry)

    write("running")
    try:
        yield outcome
    except Exception as error:
        outcome.problems.append(problem_from("The run", error))
        write("failed")
        raise
    write("failed" if outcome.problems else "completed")


def last_runs(workspace: Workspace, count: int) -> list[dict[str, Any]]:
    """Newest first."""
    paths = sorted(workspace.runs.glob("*.json"), reverse=True)[:count]
    runs = [json.loads(path.read_bytes()) for path in paths]
    for age, run in enumerate(runs):
        if run["state"] == "running" and (age or not is_busy(workspace, "run")):
            run["state"] = "interrupted"
    return runs
