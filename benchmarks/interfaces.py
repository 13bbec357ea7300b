"""One saved model behind each interface that users call: Python, command, HTTP and flow."""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pyarrow as pa

from weibo_mood.flows.servers import claim_port, prefect_server
from weibo_mood.flows.session import configure_prefect
from weibo_mood.flows.tether import tethered
from weibo_mood.stages.evaluation.evaluate import evaluate_new_model
from weibo_mood.stages.ingest.writer import write_table
from weibo_mood.stages.registry.lookup import refresh_pointers
from weibo_mood.stages.registry.promotion import promote
from weibo_mood.stages.registry.register import register
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import Examples
from weibo_mood.warehouse.examples import Snapshot
from weibo_mood.workspace import Workspace


@contextmanager
def running_prefect(scratch):
    """As under `weibo-mood up`, so that no flow's time includes Prefect's start."""
    workspace = Workspace.at(scratch / "prefect")
    configure_prefect(workspace)
    with prefect_server(workspace, claim_port(), lasting=False) as server:
        server.wait_until_ready()
        yield f"{server.url}/api"


@contextmanager
def interfaces(folder, few_rows, scratch, prefect_api):
    """Yields a function for each interface, which scores a list of texts."""
    workspace = Workspace.at(scratch / f"home-{folder.name}")
    scorer = Scorer(Path(shutil.copytree(folder, workspace.models / folder.name)))
    evaluation, registry = workspace.evaluations / folder.name, Registry(workspace)
    evaluate_new_model(scorer, Examples(scorer.label_set, few_rows, few_rows, few_rows), evaluation)
    version = register(registry, scorer, evaluation, Snapshot(scorer.label_set, [], "0", {}, None))
    promote(registry, version, "to be timed")
    refresh_pointers(workspace)

    port, numbers = claim_port(), itertools.count()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    serving = os.environ | {"MLFLOW_TRACKING_URI": registry.uri, "PATH": path}
    serve = ["-m", "mlflow", "models", "serve", "-m", f"models:/{version.name}", "-p", str(port)]

    def command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "weibo_mood", *arguments, "--home", workspace.home],
            env=os.environ | {"PREFECT_API_URL": prefect_api},
            check=True,
            capture_output=True,
        )

    def as_file(texts):
        file = scratch / f"texts-{folder.name}-{next(numbers)}.csv"  # A new name is new work.
        write_table(pa.table({"text": texts}), file)
        return file

    def predict(texts):
        if len(texts) == 1:
            return command("predict", texts[0])
        return command("predict", "--file", as_file(texts), "--out", scratch / "moods.csv")

    with (
        tethered([*serve, "--env-manager", "local"], serving, scratch / "serve.log"),
        httpx.Client(timeout=None, transport=httpx.HTTPTransport(retries=8)) as client,
    ):

        def post(texts):
            url = f"http://127.0.0.1:{port}/invocations"
            client.post(url, json={"inputs": texts}).raise_for_status()

        post(few_rows.texts)
        yield {
            "Python": scorer.predict,
            "HTTP": post,
            "command": predict,
            "flow": lambda texts: command("run", *([as_file(texts)] if texts else [])),
        }
