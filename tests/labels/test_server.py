import os
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from labels.helpers import by_people, query, serving

from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.scheme import Request
from weibo_mood.stages.labels.server import listen

PLACE = {"label_set": "moods", "queue": "new"}


@pytest.fixture
def client(desk):
    with serving(desk) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


def first_answer(client, place=PLACE, label="sad"):
    item = client.post("/api/next", json=place).json()[0]
    return item, {**place, "id": item["id"], "label": label, "token": str(uuid.uuid4())}


def test_a_retried_answer_is_stored_once_and_stays_undone(workspace, client):
    item, answer = first_answer(client)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: client.post("/api/label", json=answer).json(), range(3)))
    assert replies == [{"stored": True}] * 3
    assert by_people(workspace) == [(item["text"], "sad")]
    for removed in (1, 0):
        assert client.post("/api/undo", json=answer).json() == {"removed": removed}
    client.post("/api/label", json=answer)
    assert by_people(workspace) == []


def test_a_late_retry_does_not_overrule_a_correction(workspace, client):
    item, answer = first_answer(client)
    for body in (answer, {**answer, "label": "happy", "token": "abcdef12"}, answer):
        client.post("/api/label", json=body)
    assert by_people(workspace) == [(item["text"], "sad"), (item["text"], "happy")]


def test_undoing_a_correction_brings_back_the_imported_label(workspace, spoilt):
    with serving(Desk(workspace, Request())) as address:
        client = httpx.Client(base_url=address, trust_env=False, timeout=60)
        item, answer = first_answer(client, {**PLACE, "queue": "review"})
        counted = "SELECT label FROM examples WHERE text = ?"
        client.post("/api/label", json={**answer, "label": item["guess"]})
        assert query(workspace, counted, item["text"]) == [(spoilt[item["text"]],)]
        client.post("/api/undo", json=answer)
        assert query(workspace, counted, item["text"]) == [(item["current"],)]


def test_no_other_origin_or_host_name_is_answered(workspace, client):
    _, answer = first_answer(client)
    port = client.base_url.port
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"other.example:{port}"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Host": "127.0.0.1.other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.post("/api/label", json=answer, headers=headers).status_code == 403
        for path in ("/", "/api/scheme"):
            assert client.get(path, headers=headers).status_code == 403
    assert by_people(workspace) == []
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.post("/api/label", json=answer, headers=own).json() == {"stored": True}
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_wrong_answer_stores_nothing(workspace, client):
    _, answer = first_answer(client)
    for change, status in (
        ({"label": "bored"}, 409),
        ({"label_set": "polarity"}, 409),
        ({"id": "12"}, 422),
    ):
        assert client.post("/api/label", json={**answer, **change}).status_code == status
    unknown = {**answer, "id": "t" + "0" * 16}
    assert client.post("/api/label", json=unknown).json() == {"stored": False}
    assert query(workspace, "FROM stored.labels") == []


def test_a_failed_write_is_not_confirmed(workspace, client):
    _, answer = first_answer(client)
    (workspace.warehouse / "labels").write_bytes(b"")
    reply = client.post("/api/label", json=answer)
    assert reply.status_code == 503
    assert "labels" in reply.json()["detail"]


def test_a_taken_port_is_named(cli, texts):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        outcome = cli("annotate", "--labels", "a,b", "--port", port, "--no-browser")
    assert outcome.status == 2
    assert f"Port {port} is taken" in outcome.err


def test_an_empty_workspace_is_refused_and_not_created(cli, workspace):
    outcome = cli("annotate", "--labels", "a,b", "--port", 0, "--no-browser")
    assert (outcome.status, workspace.home.exists()) == (2, False)
    assert "no texts to label" in outcome.err


@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_a_confirmed_label_outlives_the_command(workspace, texts, stop):
    if stop == "interrupt" and os.name == "nt":
        pytest.skip("Windows can't send Ctrl-C to one process.")
    command = [sys.executable, "-m", "weibo_mood", "annotate", "--home", workspace.home]
    command += ["--labels", "angry，sad", "--label-set", "moods", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            client = httpx.Client(base_url=address, trust_env=False, timeout=60)
            item, answer = first_answer(client)
            client.post("/api/label", json=answer).raise_for_status()
            if stop == "interrupt":
                server.send_signal(signal.SIGINT)
                assert server.wait(30) == 0
        finally:
            server.kill()
    assert by_people(workspace) == [(item["text"], "sad")]
