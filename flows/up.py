"""`up`: the Prefect server, the MLflow UI and the schedules, until it is stopped."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.flows import servers
from weibo_mood.flows.session import configure_prefect
from weibo_mood.flows.tether import tethered
from weibo_mood.locks import is_busy, taking_turns
from weibo_mood.progress import log
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.plan import Choice, plan_variants
from weibo_mood.stages.registry.address import team_server
from weibo_mood.workspace import Workspace


def up(
    workspace: Workspace,
    ports: dict[str, int | None],
    on_ready: Callable[[dict[str, str], datetime | None], None],
) -> None:
    """`ports` may override the settings' "prefect" and "mlflow" ports."""
    settings = load_settings(workspace)
    plan_variants(settings, Choice())
    if is_busy(workspace, "up"):
        where = ", ".join(servers.running_servers(workspace).values()) or "starting"
        raise WeiboMoodError(f"`up` is already running on {workspace.home} ({where}).")
    team_api = os.environ.get("PREFECT_API_URL")
    prefect_port = None if team_api else free_port(settings, "prefect", ports.get("prefect"))
    mlflow_port = None if team_server() else free_port(settings, "mlflow", ports.get("mlflow"))
    if prefect_port and prefect_port == mlflow_port:
        raise InputError(f"Prefect and MLflow can't share port {mlflow_port}. Change one.")
    configure_prefect(workspace)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(taking_turns(workspace, "up"))
        servers.announce(workspace, {})
        log.info("Starting the servers.")
        started = {}
        if prefect_port:
            started["prefect"] = stack.enter_context(
                servers.prefect_server(workspace, prefect_port, lasting=True)
            )
        if mlflow_port:
            from weibo_mood.stages.registry.versions import Registry

            Registry(workspace)  # Creates the database, under the lock that runs take for that.
            started["mlflow"] = stack.enter_context(servers.mlflow_server(workspace, mlflow_port))
        for server in started.values():
            server.wait_until_ready()
        addresses = {name: server.url for name, server in started.items()}
        servers.announce(workspace, addresses)

        api = team_api or f"{addresses['prefect']}/api"
        log_file = workspace.logs / "schedules.log"
        environment = {**os.environ, "PREFECT_API_URL": api, "WEIBO_MOOD_HOME": str(workspace.home)}
        environment["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "WARNING"
        runner = stack.enter_context(
            tethered(["-m", "weibo_mood.flows.schedules"], environment, log_file)
        )
        stack.callback(log.info, "Stopping.")
        on_ready(addresses, settings.schedule.next_run(datetime.now(UTC)))
        processes = {log_file: runner} | {s.log_file: s.process for s in started.values()}
        while True:
            for log_file, process in processes.items():
                if process.poll() is not None:
                    raise WeiboMoodError(f"A part of `up` has stopped. {log_file} says why.")
            time.sleep(0.5)


def free_port(settings: Settings, server: str, chosen: int | None = None) -> int:
    port = chosen or getattr(settings.servers, f"{server}_port")
    try:
        return servers.claim_port(port)
    except OSError:
        raise WeiboMoodError(
            f"Port {port} is taken. Stop the program that has it, or choose another with "
            f"--{server}-port or servers.{server}_port in weibo-mood.toml."
        ) from None
