"""The flows against a team's servers, and on Ray."""

import os
import secrets
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from waiting import eventually, post

from weibo_mood.flows.servers import claim_port, mlflow_server
from weibo_mood.flows.tether import tethered
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.workspace import Workspace

ROOT = Path(__file__).parents[2]


def test_deployments_run_on_workers_with_training_on_its_own_queue(
    cli, workspace, moods_file, prefect, prefect_api, tmp_path, monkeypatch
):
    cli("import", moods_file)
    workspace.settings_file.write_text('variants = ["tfidf-linear"]', encoding="utf-8")
    team = Workspace.at(tmp_path / "team")
    Registry(team)
    with mlflow_server(team, claim_port()) as mlflow:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow.url)
        monkeypatch.setenv("PREFECT_WORKER_QUERY_SECONDS", "1")
        post(f"{prefect_api}/work_pools/", {"name": "weibo-mood", "type": "process"})
        deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
        subprocess.run(deploy, cwd=ROOT, check=True)
        mlflow.wait_until_ready()

        worker = ["-m", "prefect", "worker", "start", "--pool", "weibo-mood"]
        with tethered(worker, os.environ, tmp_path / "worker.log"):
            [main] = prefect("deployments", deployments={"name": {"any_": ["scheduled"]}})
            assert main["parameters"]["home"] == str(workspace.home)
            run = post(f"{prefect_api}/deployments/{main['id']}/create_flow_run", {})

            def ended():
                state = prefect("flow_runs", flow_runs={"id": {"any_": [run["id"]]}})[0]["state"]
                return state["type"] in ("COMPLETED", "FAILED", "CRASHED") and state

            assert eventually(ended)["type"] == "COMPLETED", (tmp_path / "worker.log").read_bytes()
        [training] = prefect("flow_runs", deployments={"name": {"any_": ["training"]}})
        assert (training["work_queue_name"], training["state_type"]) == ("training", "COMPLETED")
        assert "promoted" in cli("status", "--json").json["runs"][0]["decisions"][0]
        assert not (workspace.mlflow / "mlflow.db").exists()

        colleague = cli("predict", "想哭", "--home", tmp_path / "elsewhere", "--json")
        assert colleague.json[0]["mood"] == "sad" and "weibo-mood-moods/1" in colleague.err


def test_training_and_scoring_run_on_ray_each_with_a_gpu(
    cli, moods_file, tiny, tmp_path, monkeypatch, prefect
):
    if not find_spec("prefect_ray"):
        pytest.skip("needs the ray extra")
    # Keeps Ray on loopback. Without that file, its head asks cloud metadata servers where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0", encoding="utf-8")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # Told to report nothing, the head still reports that it was told so.
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", f"http://127.0.0.1:{claim_port()}")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    port = claim_port()
    head = ["-m", "ray.scripts.scripts", "start", "--head", "--block", f"--port={port}"]
    small = ["--num-cpus=2", "--num-gpus=2", "--object-store-memory=100000000"]
    environment = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    log = tmp_path / "ray.log"
    with tethered([*head, *small, "--include-dashboard=false"], environment, log):
        eventually(lambda: b"Ray runtime started" in log.read_bytes(), 60)
        monkeypatch.setenv("WEIBO_MOOD_RAY_ADDRESS", f"127.0.0.1:{port}")
        command = [sys.executable, "-m", "weibo_mood", "run", moods_file, *tiny]
        subprocess.run([*command, "--home", tmp_path / "home"], check=True)
    assert [v["verdict"] for v in cli("models", "list", "--json").json] == ["promoted", "runner-up"]
    assert cli("sql", "SELECT count(*) AS n FROM predictions", "--json").json == [{"n": 800}]
    on_ray = {"task_runs": {"tags": {"all_": ["ray", "num_gpus=1"]}}}
    eventually(lambda: len(prefect("task_runs", **on_ray)) == 4)  # Two variants and two shards.
