import csv
import shutil
from pathlib import Path

import pytest
from samples import LEARNS_QUICKLY, make_rows, write_csv
from sklearn.metrics import f1_score
from studies.public_sets import write_set

from weibo_mood.stages.registry.comparisons import EXPERIMENT
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.stages.studies.trials import Trials

STUDY = """
seeds = 2
positive = "happy"
metrics = ["macro_f1", "precision"]
set = { epochs = 4, batch_size = 16 }
tune.stuck = { learning_rate = 1e-9, head_learning_rate = 1e-9 }
tune.quick = { learning_rate = 3e-3, head_learning_rate = 3e-3 }
data.moods.files = ["moods/all"]

[arms]
tfidf-linear = {}
network = { variant = "bert-textcnn", encoder = "./not-downloaded" }
broken = { variant = "bert", encoder = "./nowhere" }

[tables.models]
figures = ["loss", "precision", "labels"]
examples = 3

[tables.size]
arms = ["tfidf-linear"]
vary.share = [0.01, 1]
baseline.share = 1
curve = "share"

[[claims]]
says = "More data helps"
tables = ["size"]
better.share = 1
worse.share = 0.01

[[claims]]
says = "The network is far ahead"
tables = ["models"]
better.arm = "network"
worse.arm = "tfidf-linear"
by = 30

[[claims]]
says = "The broken one is ahead"
tables = ["models"]
better.arm = "broken"
worse.arm = "tfidf-linear"
"""


@pytest.fixture(autouse=True)
def _one_prefect_server(prefect_api, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_study_tunes_judges_outlives_a_failure_and_resumes(
    cli, workspace, tmp_path, tiny_encoder
):
    write_set(workspace.datasets, "moods/all", make_rows(300))
    (tmp_path / "mine.toml").write_text(STUDY, encoding="utf-8")
    study = ["study", tmp_path / "mine.toml", f"--substitute=network={tiny_encoder}"]
    out = tmp_path / "out"

    foreseen = cli(*study, "--dry-run", "--json").json
    assert len(foreseen["runs"]) == 4 + 3 + 3 and foreseen["seconds"] > 0
    assert not workspace.trials.exists() and not workspace.mlflow.exists()

    first = cli(*study, "--out", out)
    assert first.status == 2 and "broken, quick, seed 0 failed: There is no folder" in first.err
    assert "To train: 10 of 10 runs, in about" in first.err and "95% interval" in first.out
    verdicts = read_csv(out / "tables/claims.csv")
    assert [line["verdict"] for line in verdicts] == ["confirmed", "not confirmed", "not run"]
    assert f"{tiny_encoder} stood in for ./not-downloaded" in verdicts[1]["why"]
    tuning = read_csv(out / "tables/models-moods-tuning.csv")
    assert [t["try"] for t in tuning if t["row"] == "network" and t["chosen"] == "true"] == [
        "quick"
    ]

    [_, network, broken] = read_csv(out / "tables/models-moods.csv")
    assert (network["encoder"], network["runs"], broken["runs"]) == (str(tiny_encoder), "2", "0")
    small, _ = read_csv(out / "tables/size-moods.csv")
    rows = read_csv(out / "predictions/size-moods.csv")
    guesses = [row["tfidf-linear share=0.01 seed 0"] for row in rows]
    expected = 100 * f1_score([row["label"] for row in rows], guesses, average="macro")
    assert float(small["macro_f1"]) == pytest.approx(expected) and expected < 95
    assert float(small["gain_low"]) < float(small["gain"]) < float(small["gain_high"]) < 0

    page = (out / "report.md").read_text(encoding="utf-8")
    figures = [file.name for file in (out / "figures").iterdir()]
    assert len(figures) == 5 and all(f"(figures/{name})" in page for name in figures)
    assert "\\toprule" in (out / "tables/size-moods.tex").read_text(encoding="utf-8")
    assert not list(workspace.checkpoints.iterdir())

    registry = Registry(workspace)
    runs = registry.client.search_runs(
        [registry.client.get_experiment_by_name(EXPERIMENT).experiment_id]
    )
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [r for r in runs if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert sorted(run.info.status for run in children) == ["FAILED"] * 3 + ["FINISHED"] * 7
    assert not registry.models()

    networks = [t for t in Trials(workspace).newest_first() if t.encoder != "linear"]
    shutil.rmtree(min(networks, key=lambda trial: trial.scores["dev"]["macro_f1"]).folder)
    cli(*study, "--out", out, "--no-train")
    assert "network has not had all its tries" in read_csv(out / "tables/claims.csv")[1]["why"]

    # Another study finds these runs done, but for one that is lost.
    shutil.rmtree(next(t for t in Trials(workspace).newest_first() if t.encoder == "linear").folder)
    (tmp_path / "mine.toml").rename(study[1].with_name("other.toml"))
    again = ["study", tmp_path / "other.toml", "--only", "size", "--json"]
    assert "3 of 4 runs finished" in cli(*again, "--no-train").json["conditions"][0]
    assert cli(*again).json["trained"] == 1


def test_compare_cross_validates_stored_data(cli, workspace, tmp_path, tiny_encoder):
    cli("import", write_csv(tmp_path / "微博.csv", make_rows(200)))
    changes = [f"--set={key}={value}" for key, value in LEARNS_QUICKLY.items()]
    compare = ["compare", "--dataset=微博", "--variant=bert", "--encoder", tiny_encoder, *changes]
    found = cli(*compare, "--folds=2", "--json").json
    baseline, bert = found["tables"]["compare-微博"]
    assert (baseline["arm"], baseline["gain"], found["trained"]) == ("tfidf-linear", None, 4)
    assert bert["gain"] == pytest.approx(bert["macro_f1"] - baseline["macro_f1"])
    assert min(bert[cost] for cost in ("train_seconds", "megabytes", "texts_per_second")) > 0
    assert bert["p_holm"] == bert["p"] is not None
    rows = read_csv(Path(found["report"]).parent / "predictions/compare-微博.csv")
    assert sorted((row["text"], row["label"]) for row in rows) == sorted(make_rows(200))
    assert not workspace.models.exists()
    assert "Nothing is left to train" in cli(*compare, "--folds=2", "--dry-run").out

    assert "no data set other" in cli("compare", "--dataset=other", "--variant=bert").err
    assert "nothing to compare" in cli("compare", "--dataset=微博", "--variant=tfidf-linear").err
