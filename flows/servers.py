"""The workspace's own Prefect and MLflow servers, on 127.0.0.1."""

import http.client
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from weibo_mood.durable import write_json
from weibo_mood.errors import WeiboMoodError
from weibo_mood.flows.tether import tethered
from weibo_mood.locks import is_busy
from weibo_mood.stages.registry.address import team_server, tracking_uri, without_password
from weibo_mood.workspace import Workspace

HOST = "127.0.0.1"
_SECONDS_TO_START = 300


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    health_path: str
    process: subprocess.Popen[bytes]
    log_file: Path

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise WeiboMoodError(f"{self.name} did not start. {self.log_file} says why.")
            time.sleep(0.1)

    def _answers(self) -> bool:
        # http.client, because urllib would send even this to a proxy named in the environment.
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=5)) as connection:
            try:
                connection.request("GET", self.health_path)
                return connection.getresponse().status == http.HTTPStatus.OK
            except (OSError, http.client.HTTPException):
                return False


@contextmanager
def prefect_server(workspace: Workspace, port: int, lasting: bool) -> Iterator[Server]:
    """A lasting server has a UI and makes scheduled runs; the other kind serves one command."""
    url = f"http://{HOST}:{port}"
    environment = {
        **os.environ,
        "PREFECT_HOME": str(workspace.prefect),
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_SERVER_UI_ENABLED": str(lasting),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(workspace.prefect / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_ENABLED": str(lasting),
        # By default any web page may call the API, and through it run code on this machine.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{url},http://localhost:{port}",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    }
    environment.pop("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", None)
    workspace.prefect.mkdir(parents=True, exist_ok=True)
    application = ["--factory", "prefect.server.api.server:create_app", "--log-level", "warning"]
    arguments = ["-m", "uvicorn", *application, "--host", HOST, "--port", str(port)]
    log_file = workspace.logs / "prefect.log"
    with tethered(arguments, environment, log_file) as process:
        yield Server("The Prefect server", port, "/api/health", process, log_file)


@contextmanager
def mlflow_server(workspace: Workspace, port: int) -> Iterator[Server]:
    arguments = [
        *("-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"),
        *("--backend-store-uri", tracking_uri(workspace)),
        *("--artifacts-destination", (workspace.mlflow / "artifacts").as_uri()),
        *("--uvicorn-opts", "--log-level warning"),
    ]
    environment = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    log_file = workspace.logs / "mlflow.log"
    with tethered(arguments, environment, log_file) as process:
        yield Server("The MLflow UI", port, "/health", process, log_file)


def claim_port(port: int = 0) -> int:
    """The port if it is free, or for 0 any free one. Raises OSError if it is taken."""
    with socket.create_server((HOST, port)) as probe:
        return probe.getsockname()[1]


def announce(workspace: Workspace, addresses: dict[str, str]) -> None:
    write_json(workspace.home / "locks" / "up.json", addresses)


def running_servers(workspace: Workspace) -> dict[str, str]:
    """The addresses of `up`'s servers, by "prefect" and "mlflow", while it runs."""
    path = workspace.home / "locks" / "up.json"
    return json.loads(path.read_bytes()) if is_busy(workspace, "up") and path.exists() else {}


def mlflow_ui(workspace: Workspace, port: int) -> str:
    """Where the MLflow UI is, or will be once `up` runs."""
    team = team_server()
    if team and team.startswith("http"):
        return without_password(team)
    return running_servers(workspace).get("mlflow", f"http://{HOST}:{port}")
