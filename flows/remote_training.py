"""Hands training to a deployment, so that another machine's worker does it."""

import time
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import cast

from prefect.client.orchestration import get_client
from prefect.client.schemas import FlowRun
from prefect.deployments import run_deployment
from prefect.states import Cancelled, State

from weibo_mood.flows.outcome import Outcome, Problem
from weibo_mood.flows.story import tell
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.workspace import Workspace

_PATIENCE = timedelta(hours=1)
_NO_WORKER = "No worker took it up within an hour. Start the training queue's worker."


def train_remotely(
    workspace: Workspace, deployment: str, label_set: str, choice: Choice
) -> Outcome:
    started = datetime.now(UTC)
    known = {version.number for version in Registry(workspace).versions(label_set)}
    parameters = {"home": str(workspace.home), "label_set": label_set, "choice": asdict(choice)}
    run = cast(FlowRun, run_deployment(deployment, parameters=parameters, timeout=0))
    with get_client(sync_client=True) as client:
        while not (state := cast(State, client.read_flow_run(run.id).state)).is_final():
            # Waiting for ever would also stop all crawling and scoring.
            if state.is_scheduled() and datetime.now(UTC) - started > _PATIENCE:
                client.set_flow_run_state(run.id, Cancelled(message=_NO_WORKER), force=True)
            time.sleep(2)
    decisions = [
        f"{version.name}: {version.tags['verdict']}, as {version.tags['reason']}."
        for version in Registry(workspace).versions(label_set)
        if version.number not in known and "verdict" in version.tags
    ]
    tell("gate", *decisions or ["The training made no new version."])
    failed = [] if state.is_completed() else [Problem(f"Training {label_set}", str(state.message))]
    return Outcome(decisions=decisions, problems=failed)
