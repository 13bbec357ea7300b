"""The process under `up` that starts the main flow on the workspace's schedule."""

from typing import cast

from prefect import serve
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from weibo_mood.flows.run import run
from weibo_mood.settings import load_settings
from weibo_mood.workspace import Workspace


def serve_schedules(workspace: Workspace) -> None:
    schedule = load_settings(workspace).schedule
    deployment = run.to_deployment(
        name="scheduled",
        parameters={"home": str(workspace.home)},
        schedules=[Cron(cron, timezone=schedule.time_zone.key) for cron in schedule.cron],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    # Not paused on the way out: a run that falls due meanwhile then waits for the next start.
    serve(
        cast(RunnerDeployment, deployment),
        limit=1,
        pause_on_shutdown=False,
        print_starting_message=False,
    )


if __name__ == "__main__":
    serve_schedules(Workspace.at())
