import json
import os
import subprocess
import sys

import httpx
import pytest
from samples import make_rows, write_csv
from waiting import eventually

from weibo_mood.flows.servers import claim_port
from weibo_mood.flows.tether import tethered
from weibo_mood.stages.registry.versions import Registry

BASELINE = ("--variant", "tfidf-linear")


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_one_command_gives_a_registered_model_that_loads_and_serves(
    cli, workspace, moods_file, tiny, prefect, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    outcome = cli("run", moods_file, *tiny, "--json").json
    baseline, network = outcome["models"]
    assert (baseline["variant"], network["variant"]) == ("tfidf-linear", "bert-textcnn")
    assert network["test"]["macro_f1"] > 0.9
    assert outcome["champion"] == network["version"] == "weibo-mood-moods/2"
    assert outcome["report"].endswith(".html")
    assert {path.name for path in tmp_path.iterdir()} == {"home", "moods.csv"}

    registry = Registry(workspace)
    version = registry.resolve("champion")
    run = registry.client.get_run(version.run_id)
    assert run.data.metrics["test_macro_f1"] == network["test"]["macro_f1"]
    assert run.data.metrics["test_per_class_sad_recall_low"] <= 1
    assert run.data.params["learning_rate"] == "0.003"
    assert run.inputs.dataset_inputs[0].dataset.digest == version.record["data_digest"]
    assert len(registry.client.get_metric_history(version.run_id, "train_loss")) > 50
    logged = {file.path for file in registry.client.list_artifacts(version.run_id)}
    assert {"confusion.png", "per_class.png", "loss.png", "worst_errors.csv"} <= logged

    [flow] = prefect(
        "flow_runs", flow_runs={"name": {"any_": ["Train moods"]}}, sort="START_TIME_DESC", limit=1
    )
    of_flow = {"flow_runs": {"id": {"any_": [flow["id"]]}}}
    expected = {"Split moods", "Train and evaluate bert-textcnn", "Register tfidf-linear", "Gate"}
    eventually(lambda: expected <= {task["name"] for task in prefect("task_runs", **of_flow)})
    story = {artifact["key"]: artifact["data"] for artifact in prefect("artifacts", **of_flow)}
    assert version.run_id in story["comparison"] and "new champion" in story["gate"]

    quick = f"""
import json, sys, weibo_mood
mood = weibo_mood.load(home={str(workspace.home)!r}).predict(["想哭"])[0]["mood"]
print(json.dumps([mood, *({{"mlflow", "prefect", "transformers"}} & sys.modules.keys())]))
"""
    assert python(quick) == ["sad"]

    environment = os.environ | {"MLFLOW_TRACKING_URI": registry.uri}
    through_mlflow = """
import json, mlflow, pandas, sys
model = mlflow.pyfunc.load_model("models:/weibo-mood-moods@champion")
inputs = ["真高兴", ""], pandas.DataFrame({"text": ["气死了", None]})
print(json.dumps([model.predict(texts)["mood"].tolist() for texts in inputs]))
"""
    assert python(through_mlflow, env=environment) == [["happy", None], ["angry", None]]

    port = claim_port()
    serve = ["-m", "mlflow", "models", "serve", "-m", "models:/weibo-mood-moods@champion"]
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    with tethered(
        [*serve, "--env-manager", "local", "-p", str(port)], environment, tmp_path / "log"
    ):
        eventually(lambda: httpx.get(f"http://127.0.0.1:{port}/ping").is_success)
        reply = httpx.post(f"http://127.0.0.1:{port}/invocations", json={"inputs": ["气死了", ""]})
    assert "NaN" not in reply.text
    assert [row["mood"] for row in reply.json()["predictions"]] == ["angry", None]

    again = cli("run", moods_file, *tiny, "--json").json
    assert [model["newly_trained"] for model in again["models"]] == [False, False]
    assert [version["version"] for version in cli("models", "list", "--json").json] == [2, 1]


def test_a_failed_variant_does_not_lose_the_others(cli, moods_file, tiny):
    done = cli("run", moods_file, *tiny, "--set", "learning_rate=1e30")
    assert done.status == 1
    assert "Training bert-textcnn failed: Training collapsed" in done.err
    assert "Traceback" not in done.err
    [version] = cli("models", "list", "--json").json
    assert (version["variant"], version["aliases"]) == ("tfidf-linear", ["champion"])


def test_a_model_that_answers_one_class_is_never_promoted(cli, tmp_path):
    # Nothing in these texts can be learnt, so the majority class gets every guess.
    parts = {"train": ("甲", 60), "dev": ("乙", 12), "test": ("丙", 12)}
    files = [
        write_csv(tmp_path / f"{name}.csv", [(word * (n + 1), "ab"[n % 2]) for n in range(rows)])
        for name, (word, rows) in parts.items()
    ]
    done = cli("run", *files, *BASELINE)
    assert done.status == 1 and "collapsed" in done.err
    [version] = cli("models", "list", "--json").json
    assert (version["verdict"], version["aliases"]) == ("collapsed", [])
    assert cli("models", "promote", "1").status == 2


def test_numbers_as_labels_and_a_class_that_test_lacks(cli, tmp_path):
    numbers = {"happy": 1, "angry": 2, "sad": 3}
    rows = [(text, numbers[label]) for text, label in make_rows(200)]
    train = write_csv(tmp_path / "数字" / "train.csv", rows[:150])
    test = write_csv(tmp_path / "数字" / "test.csv", [row for row in rows[150:] if row[1] != 3])
    done = cli("run", train, test, *BASELINE)
    assert "Absent from test, and so from the macro averages: 3." in done.out
    shown = cli("models", "show", "--json").json
    assert shown["labels"] == ["1", "2", "3"]
    assert shown["scores"]["test"]["macro_f1"] == 1
    assert cli("predict", "想哭", "--json").json[0]["mood"] == "3"


ROWS = make_rows(60)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([(text, "happy") for text, _ in ROWS], [], "bad.csv: bad has only the label 'happy'"),
        ([*ROWS, ("一", "rare"), ("二", "rare")], [], "'rare' on 2"),
        ([(f"第{n}条", f"label{n}") for n in range(5000)], [], "--label-column"),
        (ROWS, ["--variant", "gpt5"], "Choose from: bert-textcnn"),
        (ROWS, ["--set", "epoch=1"], "There is no setting epoch"),
        (ROWS, ["--set", "epochs=two"], "epochs"),
        (ROWS, ["--set", "batch_size=0"], "batch_size is 0"),
        (ROWS, ["--set", "epochs"], "has no value"),
        (ROWS, ["--encoder", "/no/such/folder"], "There is no folder"),
    ],
)
def test_bad_input_is_refused_before_anything_changes(
    cli, workspace, tmp_path, rows, options, cause
):
    done = cli("run", write_csv(tmp_path / "bad.csv", rows), *options)
    assert done.status == 2 and cause in done.err
    assert not workspace.home.exists()


def test_a_file_without_peoples_labels_is_scored_and_trains_nothing(cli, moods_file, tmp_path):
    cli("run", moods_file, *BASELINE)
    plain = write_csv(tmp_path / "new.csv", [["今天想哭"], ["真可恶啊"]], ["text"])
    cli("predict", "--file", plain, "--out", tmp_path / "scored.csv")
    outcome = cli("run", plain, tmp_path / "scored.csv", "--json").json
    assert outcome["models"] == [] and outcome["report"]


def test_train_names_the_data_sets_that_there_are(cli, moods_file):
    cli("import", moods_file)
    done = cli("train", "--dataset", "mods")
    assert done.status == 2 and "has: moods" in done.err


def test_runs_that_overlap_train_once(cli, workspace, moods_file):
    command = [sys.executable, "-m", "weibo_mood", "run", moods_file, *BASELINE, "--json"]
    runs = [
        subprocess.Popen([*command, "--home", workspace.home], stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    outcomes = [json.loads(run.communicate()[0]) for run in runs]
    assert sorted(outcome["models"][0]["newly_trained"] for outcome in outcomes) == [False, True]
    counts = "SELECT (SELECT count(*) FROM texts) AS texts, count(*) AS scored FROM predictions"
    assert cli("sql", counts, "--json").json == [{"texts": 800, "scored": 800}]


def test_the_next_run_closes_a_killed_one(cli, workspace, moods_file, prefect):
    command = [sys.executable, "-m", "weibo_mood", "run", moods_file, *BASELINE]
    with subprocess.Popen([*command, "--home", workspace.home], stderr=subprocess.PIPE) as first:
        next(line for line in first.stderr if line.startswith(b"Examples of"))
        first.kill()
    [killed] = cli("status", "--json").json["runs"]
    assert killed["state"] == "interrupted"
    assert cli("run", moods_file, *BASELINE, "--json").json["champion"] == "weibo-mood-moods/1"
    for relation in ("id", "parent_flow_run_id"):
        [run] = prefect("flow_runs", flow_runs={relation: {"any_": [killed["flow_run"]]}})
        assert run["state_type"] == "CRASHED"


def test_the_demo_keeps_away_from_a_users_data(cli, workspace, moods_file):
    cli("import", moods_file)
    done = cli("demo", "--home", workspace.home)
    assert done.status == 2 and "your own data" in done.err
