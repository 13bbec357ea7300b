"""Gives a command a Prefect server: the team's, else `up`'s, else one of its own."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from weibo_mood.errors import WeiboMoodError
from weibo_mood.flows.servers import HOST, claim_port, prefect_server, running_servers
from weibo_mood.progress import log
from weibo_mood.workspace import Workspace


def configure_prefect(workspace: Workspace) -> None:
    """Prefect reads these as it is imported."""
    os.environ.setdefault("PREFECT_HOME", str(workspace.prefect))
    # Our own log says what matters, and errors are printed without a trace. The UI has it all.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    exempt = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    for spelling in ("NO_PROXY", "no_proxy"):  # Many users have a proxy that can't reach loopback.
        os.environ[spelling] = ",".join(
            dict.fromkeys(filter(None, [*(exempt or "").split(","), HOST]))
        )


@contextmanager
def prefect_session(workspace: Workspace) -> Iterator[None]:
    configure_prefect(workspace)
    up = running_servers(workspace).get("prefect")
    api = os.environ.get("PREFECT_API_URL") or (up and f"{up}/api")
    with ExitStack() as stack:
        own = None
        if not api:
            log.info("Starting Prefect.")
            own = stack.enter_context(prefect_server(workspace, claim_port(), lasting=False))
            api = f"{own.url}/api"

        # Imported only now, so that this process and the server start side by side.
        from prefect.client.orchestration import get_client
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        import weibo_mood.flows.run  # noqa: F401

        if own:
            own.wait_until_ready()
        stack.enter_context(temporary_settings({PREFECT_API_URL: api}))
        with get_client(sync_client=True) as client:
            if problem := client.api_healthcheck():
                raise WeiboMoodError(
                    f"The Prefect server does not answer ({problem}). Start it, or unset "
                    "PREFECT_API_URL to work without it."
                )
        # Task states and logs are sent in the background, and must arrive before the server ends.
        stack.callback(EventsWorker.drain_all)
        stack.callback(APILogWorker.drain_all)
        yield
