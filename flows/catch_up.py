"""After a sleep or a restart, one run does the work of all those that were missed."""

from datetime import UTC, datetime

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import deployment
from prefect.states import Cancelled

from weibo_mood.progress import log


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
