import random
import shutil
import sqlite3

from samples import make_rows, write_csv

from weibo_mood.flows.servers import claim_port
from weibo_mood.stages.models.saved import WEIGHTS
from weibo_mood.stages.registry.versions import Registry

ROWS = make_rows(1200)


def champion(cli):
    return cli("models", "show", "--json").json["version"]


def answers_from(cli):
    return cli("predict", "想哭").err


def test_the_life_of_a_registry(cli, workspace, tmp_path):
    def learn(name, rows):
        cli("import", write_csv(tmp_path / f"{name}.csv", rows), "--label-set", "m")
        return cli("train", "--variant", "tfidf-linear", "--json").json["decisions"][0]

    # The first model has met only some of the phrases.
    early = [row for row in ROWS[:300] if row[0].endswith(("太开心了", "气死了", "好难过"))]
    assert "there was no champion" in learn("early", early)
    assert "it is better" in learn("more", ROWS[300:1000])
    labels = [label for _, label in ROWS[1000:]]
    random.Random(0).shuffle(labels)
    shuffled = list(zip((text for text, _ in ROWS[1000:]), labels, strict=True))
    assert "was rejected" in learn("shuffled", shuffled)
    assert champion(cli) == 2 and "weibo-mood-m/2" in answers_from(cli)

    assert cli("models", "rollback", "--reason", "试试").status == 0
    assert "weibo-mood-m/1" in answers_from(cli)
    assert "no earlier champion" in cli("models", "rollback").err
    cli("import", "--undo")
    again = cli("train", "--variant", "tfidf-linear", "--json").json
    assert "judged before" in again["decisions"][0] and champion(cli) == 1
    assert cli("models", "promote", "2").status == 0
    log = [(m["action"], m["version"], m["previous"]) for m in cli("models", "log", "--json").json]
    assert log == [("promote", 1, None), ("promote", 2, 1), ("rollback", 1, 2), ("promote", 2, 1)]

    for name in ("1", "v1", "weibo-mood-m/1", "models:/weibo-mood-m/1"):
        assert "weibo-mood-m/1" in cli("predict", "好", "--model", name).err
    assert cli("predict", "好", "--model", "9").status == 2

    assert "have been removed since" in cli("models", "retrain", "3").err
    assert cli("models", "retrain", "1", "--json").json["models"][0]["version"] == "weibo-mood-m/4"
    registry = Registry(workspace)
    assert registry.resolve("4").tags["verdict"] == "repeat"
    first, second = (registry.folder(registry.resolve(number)) for number in "14")
    assert first != second and (first / WEIGHTS).read_bytes() == (second / WEIGHTS).read_bytes()

    # As someone would in the MLflow UI.
    answers_from(cli)
    registry.client.set_registered_model_alias("weibo-mood-m", "champion", "4")
    assert "weibo-mood-m/4" in answers_from(cli)
    cli("models", "rollback")
    assert champion(cli) == 2

    workspace.checkpoints.mkdir(exist_ok=True)
    (workspace.checkpoints / "abandoned.pt").write_bytes(b"x")
    data = sorted(workspace.warehouse.rglob("*"))
    assert cli("prune", "--json").json["leftovers"] == []
    assert cli("prune", "--days", "0", "--dry-run", "--json").json["versions"] == ["weibo-mood-m/3"]
    assert len(list(workspace.mlflow.rglob(WEIGHTS))) == 4
    cli("prune", "--days", "0")
    assert [version["version"] for version in cli("models", "list", "--json").json] == [4, 2, 1]
    assert (
        len(list(workspace.mlflow.rglob(WEIGHTS)))
        == len(list(workspace.models.rglob(WEIGHTS)))
        == 3
    )
    assert not list(workspace.checkpoints.iterdir())
    assert sorted(workspace.warehouse.rglob("*")) == data

    moved = workspace.home.rename(tmp_path / "搬家 后")
    shutil.rmtree(moved / "models")
    assert cli("predict", "想哭", "--home", moved, "--json").json[0]["mood"] == "sad"
    assert cli("train", "--variant=tfidf-linear", "--set=seed=1", "--home", moved).status == 0
    assert not workspace.home.exists()
    assert str(workspace.home) + "/" not in "".join(
        sqlite3.connect(moved / "mlflow/mlflow.db").iterdump()
    )


def test_rows_that_the_champion_learnt_never_judge(cli, tmp_path):
    parts = {"train": ROWS[:300], "dev": ROWS[300:340], "test": ROWS[340:380]}
    swapped = {"train": ROWS[400:700], "dev": ROWS[700:740], "test": ROWS[:200] + ROWS[800:810]}
    for name, splits in (("a", parts), ("b", swapped)):
        files = [write_csv(tmp_path / name / f"{s}.csv", rows) for s, rows in splits.items()]
        cli("import", *files)
        outcome = cli("train", "--dataset", name, "--variant", "tfidf-linear", "--json").json
    assert "only 10 test rows" in outcome["decisions"][0]
    assert champion(cli) == 1


def test_a_specialist_that_lacks_a_class_never_replaces_the_champion(cli, tmp_path, monkeypatch):
    cli("run", write_csv(tmp_path / "m.csv", ROWS[:150]), "--variant", "tfidf-linear")
    two = write_csv(tmp_path / "two.csv", [row for row in ROWS[150:] if row[1] != "sad"])
    cli("import", two, "--label-set", "m")
    outcome = cli("train", "--dataset", "two", "--variant", "tfidf-linear", "--json").json
    assert "lacks classes that the champion has: sad" in outcome["decisions"][0]

    cli("run", two, "--dataset", "other", "--label-set", "n", "--variant", "tfidf-linear")
    assert cli("models", "show", "--json").json["label_set"] == "n"
    monkeypatch.setenv("WEIBO_MOOD_LABEL_SET", "m")
    assert cli("models", "show", "--json").json["label_set"] == "m"


def test_shuffled_labels_make_no_first_champion(cli, tmp_path):
    labels = random.Random(0).sample([label for _, label in ROWS], len(ROWS))
    file = write_csv(tmp_path / "m.csv", zip((text for text, _ in ROWS), labels, strict=True))
    outcome = cli("run", file, "--variant", "tfidf-linear", "--json").json
    assert outcome["champion"] is None and "no better than guessing" in outcome["decisions"][0]


def test_prune_spares_the_models_of_a_registry_that_it_does_not_see(
    cli, workspace, baseline_folder
):
    kept = shutil.copytree(baseline_folder, workspace.models / "of-the-team")
    assert cli("prune", "--days", "0").status == 0 and kept.exists()


def test_a_registry_that_is_down_is_named_without_its_password(cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{claim_port()}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    done = cli("models", "list")
    assert done.status == 1 and "does not answer" in done.err and "secret" not in done.err
