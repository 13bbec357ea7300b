"""After a sleep, a restart or a kill, one run does the work of all those that were missed."""

from datetime import UTC, datetime

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import deployment
from prefect.states import Cancelled, Crashed

from weibo_mood.flows.journal import last_runs
from weibo_mood.progress import log
from weibo_mood.workspace import Workspace


def cancel_overdue_runs() -> None:
    """Cancel this deployment's scheduled runs that are already due. Runs made by hand stay."""
    if not deployment.id:
        return
    waiting = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment.id]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    with get_client(sync_client=True) as client:
        overdue = [
            r for r in client.read_flow_runs(flow_run_filter=waiting) if "auto-scheduled" in r.tags
        ]
        for run in overdue:
            client.set_flow_run_state(run.id, Cancelled(message="Another run caught up."))
    if overdue:
        log.info("This run also stands for %d that were missed.", len(overdue))


def close_killed_run(workspace: Workspace) -> None:
    """A killed run can't say so, and Prefect would show it as running for ever.

    Call it with the run lock held, before this run's own journal entry.
    """
    killed = [run["flow_run"] for run in last_runs(workspace, 1) if run["state"] == "running"]
    if not killed:
        return
    with get_client(sync_client=True) as client:
        for relation in ("id", "parent_flow_run_id"):
            running = {relation: {"any_": killed}, "state": {"type": {"any_": ["RUNNING"]}}}
            for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(running)):
                # A training on another machine's worker lives on.
                if relation == "id" or not run.deployment_id:
                    client.set_flow_run_state(run.id, Crashed(message="Its process was ended."))
