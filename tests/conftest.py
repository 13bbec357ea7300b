import json
import os
import shutil
import signal
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings
from samples import examples_of, make_rows, write_tiny_encoder

from weibo_mood.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

os.environ["OMP_NUM_THREADS"] = "1"  # Tiny models only wait on more threads.

# In a shell's background job Ctrl-C is ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A developer's own workspace, servers and cookie must never be touched by a test.
for name in list(os.environ):
    if name.startswith(("WEIBO_MOOD_", "PREFECT_API_", "MLFLOW_TRACKING_", "MLFLOW_REGISTRY_")):
        del os.environ[name]


@pytest.fixture
def workspace(tmp_path):
    return Workspace.at(tmp_path / "home")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(workspace, monkeypatch, capfd):
    """Runs the command in this process, on the test's workspace."""
    from weibo_mood.cli.main import main

    def invoke(*arguments):
        capfd.readouterr()
        monkeypatch.setenv("WEIBO_MOOD_HOME", str(workspace.home))
        monkeypatch.setattr(sys, "argv", ["weibo-mood", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capfd.readouterr())

    return invoke


@pytest.fixture(scope="session")
def labelled_rows():
    return make_rows(300)


@pytest.fixture(scope="session")
def baseline_folder(tmp_path_factory, labelled_rows):
    from weibo_mood.stages.models.variants import BASELINE, VARIANTS
    from weibo_mood.stages.training.fit import fit

    folder = tmp_path_factory.mktemp("baseline") / "model"
    fit(VARIANTS[BASELINE], examples_of(labelled_rows), folder, folder.with_name("checkpoint"))
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    """One real Prefect server for all tests."""
    from weibo_mood.flows.servers import claim_port, prefect_server
    from weibo_mood.flows.session import configure_prefect

    workspace = Workspace.at(tmp_path_factory.mktemp("prefect"))
    configure_prefect(workspace)
    with prefect_server(workspace, claim_port(), lasting=False) as server:
        server.wait_until_ready()
        yield f"{server.url}/api"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium is on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    # Chromium looks for updates whatever it is told, so no name but loopback's resolves.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])
