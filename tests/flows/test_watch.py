"""`run` with no arguments: what the schedule starts."""

from datetime import UTC, datetime, timedelta

import pytest
from samples import make_rows, store_texts, write_csv
from waiting import eventually

from weibo_mood.crawlers.stand_in import StandIn
from weibo_mood.crawlers.stand_in_corpus import Corpus

ROWS = make_rows(700)


@pytest.fixture
def site(workspace, monkeypatch):
    stand_in = StandIn(
        Corpus.seeded([text for text, _ in ROWS[600:]], keyword="春运"), cookie="SUB=marker"
    )
    monkeypatch.setenv("WEIBO_MOOD_COOKIE", "SUB=marker")
    with stand_in.serving() as url:
        workspace.home.mkdir()
        workspace.settings_file.write_text(
            f'variants = ["tfidf-linear"]\n[[topics]]\nkeyword = "春运"\nbase_url = "{url}"',
            encoding="utf-8",
        )
        yield stand_in


def test_nights_of_a_watched_topic(cli, workspace, site, tmp_path, prefect):
    def label(rows):
        cli("import", write_csv(tmp_path / f"{len(rows)}.csv", rows), "--label-set", "m")

    first = cli("run", "--json").json
    assert first["champion"].startswith("starter#") and first["report"]
    assert "There is no champion" in cli("status").out

    label(ROWS[:300])
    second = cli("run", "--json").json
    assert second["champion"] == "weibo-mood-m/1" and second["report"]
    by_model = cli("sql", "SELECT count(*) AS n FROM predictions GROUP BY model", "--json").json
    assert by_model == [{"n": 100}] * 2

    label(ROWS[300:340])
    third = cli("run", "--json")
    assert (
        third.json["models"] == []
        and "40 new labels, and it takes 100" in third.json["decisions"][0]
    )
    assert cli("status", "--json").json["attention"] == []

    label(ROWS[340:400])
    site.cookie = "SUB=renewed"
    blocked = cli("run")
    assert blocked.status == 1 and "Crawling 春运 failed" in blocked.err and "cookie" in blocked.err
    assert "tfidf-linear" in blocked.out and "Report:" in blocked.out
    status = cli("status", "--json").json
    assert [run["state"] for run in status["runs"]] == ["failed", *["completed"] * 3]
    assert "cookie" in status["attention"][0]
    failed = {"name": {"any_": ["Crawl 春运"]}, "state": {"type": {"any_": ["FAILED"]}}}
    [task] = eventually(lambda: prefect("task_runs", task_runs=failed))
    assert "cookie" in task["state"]["message"]

    stored = [prefect(kind) for kind in ("flow_runs", "task_runs", "logs", "artifacts")]
    assert "marker" not in str(stored)
    assert not [
        f for f in workspace.home.rglob("*") if f.is_file() and b"SUB=marker" in f.read_bytes()
    ]


def test_drift_brings_retraining_forward(cli, workspace, tmp_path):
    workspace.home.mkdir()
    workspace.settings_file.write_text('variants = ["tfidf-linear"]', encoding="utf-8")
    cli("run", write_csv(tmp_path / "m.csv", ROWS[:300]))
    now = datetime.now(UTC)
    store_texts(workspace, [text for text, _ in ROWS[400:550]], time=now - timedelta(days=2))
    store_texts(workspace, [f"暴雪封路，{text}" for text, _ in ROWS[550:]], time=now)
    cli("import", write_csv(tmp_path / "few.csv", ROWS[300:310]), "--label-set", "m")
    outcome = cli("run", "--json").json
    assert outcome["drifted"] == ["topic"]
    assert outcome["models"][0]["newly_trained"]
    assert "topic has drifted" in cli("status").out


def test_a_night_that_can_do_nothing_useful_says_so(cli, workspace, tmp_path):
    cli("run", write_csv(tmp_path / "m.csv", ROWS[:300]), "--variant", "tfidf-linear")
    cli(
        "import",
        write_csv(tmp_path / "rare.csv", [*ROWS[300:], ("怕", "fear")]),
        "--label-set",
        "m",
    )
    assert cli("run").status == 0
    assert "'fear' on 1" in cli("status", "--json").json["attention"][0]
    typo = cli("run", "--label-set", "n")
    assert typo.status == 2 and "Label sets that have: m" in typo.err


def test_doctor_names_what_is_wrong(cli, workspace):
    assert all(finding["ok"] for finding in cli("doctor", "--json").json)
    assert not (workspace.home / "mlflow").exists()
    workspace.home.mkdir(exist_ok=True)
    workspace.settings_file.write_text('encoder = "/gone"\n[[topics]]\nkeyword = "a"', "utf-8")
    done = cli("doctor")
    assert done.status == 1
    assert "There is no folder /gone" in done.out and "WEIBO_MOOD_COOKIE" in done.out
