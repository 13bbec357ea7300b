import os
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest
from waiting import eventually, post

from weibo_mood.flows.servers import claim_port
from weibo_mood.flows.tether import tethered


@pytest.fixture
def no_team_server(monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")


def test_up_serves_both_uis_catches_up_once_and_leaves_nothing(
    cli, workspace, moods_file, prefect, no_team_server
):
    cli("import", moods_file)
    workspace.settings_file.write_text('variants = ["tfidf-linear"]', encoding="utf-8")
    ports = claim_port(), claim_port()
    prefect_ui, mlflow_ui = (f"http://127.0.0.1:{port}" for port in ports)
    api = f"{prefect_ui}/api"
    command = [sys.executable, "-m", "weibo_mood", "up", "--home", workspace.home]
    options = [f"--prefect-port={ports[0]}", f"--mlflow-port={ports[1]}"]
    environment = os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with psutil.Popen(
        [*command, *options], stdout=subprocess.PIPE, text=True, env=environment
    ) as up:
        try:
            assert prefect_ui in up.stdout.readline() and mlflow_ui in up.stdout.readline()
            assert "<html" in httpx.get(prefect_ui).text and "<html" in httpx.get(mlflow_ui).text
            foreign = httpx.get(f"{api}/health", headers={"Origin": "http://elsewhere.test"})
            assert "access-control-allow-origin" not in foreign.headers
            assert "already running" in cli("up").err

            [deployment] = eventually(lambda: prefect("deployments", api))
            [schedule] = deployment["schedules"]
            assert schedule["schedule"]["timezone"] == "Asia/Shanghai"
            missed = [miss_a_run(api, deployment["id"], days) for days in (3, 2, 1)]

            def states():
                runs = prefect("flow_runs", api, flow_runs={"id": {"any_": missed}})
                found = sorted(run["state_type"] for run in runs)
                return {*found} <= {"COMPLETED", "CANCELLED", "FAILED", "CRASHED"} and found

            assert eventually(states) == ["CANCELLED", "CANCELLED", "COMPLETED"]
            status = cli("status", "--json").json
            assert status["servers"] == {"prefect": prefect_ui, "mlflow": mlflow_ui}
            assert len(status["runs"]) == 1
            alias = {"name": "weibo-mood-moods", "alias": "champion"}
            served = httpx.get(f"{mlflow_ui}/api/2.0/mlflow/registered-models/alias", params=alias)
            assert served.json()["model_version"]["version"] == "1"
        finally:
            family = up.children(recursive=True)
            up.terminate()
    assert up.returncode == 0
    assert len(family) >= 6 and not alive(family)


def miss_a_run(api, deployment, days_ago):
    """A run as the scheduler leaves it for a machine that slept through its time."""
    due = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
    run = {"state": state, "tags": ["auto-scheduled"]}
    return post(f"{api}/deployments/{deployment}/create_flow_run", run)["id"]


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_a_taken_port_is_named(cli, no_team_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("up", "--prefect-port", claim_port(), "--mlflow-port", port)
    assert done.status == 1 and f"Port {port} is taken" in done.err and "--mlflow-port" in done.err


def test_servers_end_when_their_parent_is_killed(tmp_path):
    code = f"""
import os, pathlib, time
from {tethered.__module__} import tethered
with tethered(["-c", "import time; time.sleep(300)"], os.environ, pathlib.Path("log")):
    time.sleep(300)
"""
    with psutil.Popen([sys.executable, "-c", code], cwd=tmp_path) as parent:
        eventually(lambda: len(parent.children(recursive=True)) == 2)
        family = parent.children(recursive=True)
        parent.kill()
    eventually(lambda: not alive(family), 30)
