import csv
import io
import shutil

import pytest
from samples import store_texts, write_csv

import weibo_mood
from weibo_mood.stages.backlog import score_backlog
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.warehouse.store import Warehouse


def test_one_call_gives_a_sentences_mood(baseline_folder):
    [answer] = weibo_mood.load(baseline_folder).predict("气死了")
    assert list(answer) == ["text", "mood", "confidence", "p_angry", "p_happy", "p_sad"]
    assert answer["mood"] == "angry"
    assert answer["confidence"] == answer["p_angry"]
    assert answer["p_angry"] + answer["p_happy"] + answer["p_sad"] == pytest.approx(1, abs=1e-5)


def test_rows_with_nothing_to_read_stay_and_get_no_guess(baseline_folder):
    texts = ["想哭", "", None, float("nan"), "http://t.cn/x", "想哭", "真高兴"]
    answers = weibo_mood.load(baseline_folder).predict(iter(texts))
    assert [a["mood"] for a in answers] == ["sad", None, None, None, None, "sad", "happy"]
    assert answers[1] == dict.fromkeys(answers[1]) | {"text": ""}
    assert weibo_mood.load(baseline_folder).predict([]) == []


def test_the_command_prints_text_as_text(cli, baseline_folder):
    done = cli("predict", "[red]气死了\x1b[2J", "--model", baseline_folder)
    assert "[red]气死了" in done.out and "\x1b" not in done.out and "angry" in done.out


def test_the_command_scores_a_file(cli, baseline_folder, tmp_path):
    file = write_csv(tmp_path / "in.csv", [("007", "想哭"), ("8", "")], ("id", "评论"))
    done = cli("predict", "--file", file, "--model", baseline_folder)
    rows = list(csv.reader(io.StringIO(done.out)))
    assert [row[:3] for row in rows] == [
        ["id", "评论", "mood"],
        ["007", "想哭", "sad"],
        ["8", "", ""],
    ]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["好", "--model", "1"], "weibo-mood run FILE"),
        ([], "--file"),
        ([__file__], "--file"),
        (["好", "--out", "a.csv"], "--file"),
        (["好", "--model", "no/such/folder"], "model.json"),
    ],
)
def test_bad_usage_is_explained_and_creates_nothing(cli, workspace, arguments, remedy):
    done = cli("predict", *arguments)
    assert done.status == 2 and remedy in done.err
    assert not workspace.home.exists()


def test_evaluate_counts_unreadable_rows_as_errors_and_says_what_is_absent(
    cli, baseline_folder, tmp_path, labelled_rows
):
    learnt = next(row for row in labelled_rows[100:] if row[1] == "sad")
    rows = [("气死了", "Angry"), ("转发微博", "angry"), (f"@某人 {learnt[0]}", "sad"), ("随便", "")]
    done = cli(
        "evaluate", write_csv(tmp_path / "t.csv", rows), "--model", baseline_folder, "--json"
    )
    metrics = done.json
    assert (metrics["rows"], metrics["unlabelled"], metrics["learnt"]) == (3, 1, 1)
    assert metrics["accuracy"] == pytest.approx(2 / 3)
    assert metrics["macro_f1"] == pytest.approx((2 / 3 + 1) / 2)
    assert list(metrics["per_class"]) == ["angry", "sad"]
    assert "Absent from t.csv, and so from the macro averages: happy" in done.err


def test_evaluate_refuses_another_label_set(cli, baseline_folder, tmp_path):
    file = write_csv(tmp_path / "t.csv", [("好", "1"), ("差", "0")])
    done = cli("evaluate", file, "--model", baseline_folder)
    assert done.status == 2 and "knows angry, happy, sad" in done.err


def test_the_warehouse_is_scored_once_in_any_number_of_shards(
    cli, workspace, baseline_folder, tmp_path, labelled_rows
):
    cli("import", write_csv(tmp_path / "t.csv", [*labelled_rows, ("转发微博", "sad")]))
    warehouse, scorer = Warehouse(workspace), weibo_mood.load(baseline_folder)
    assert sum(score_backlog(warehouse, scorer, None, (i, 3)) for i in range(3)) == 301
    assert score_backlog(warehouse, scorer) == 0
    query = """
        SELECT count(*) AS n, count(mood) AS read,
            count(*) FILTER (probabilities[mood] = confidence AND mood = label) AS correct
        FROM predictions JOIN labels USING (text_id)
    """
    assert cli("sql", query, "--json").json == [{"n": 301, "read": 300, "correct": 300}]


def test_another_model_under_the_same_name_scores_anew(workspace, baseline_folder, tmp_path):
    store_texts(workspace, ["想哭"])
    other = shutil.copytree(baseline_folder, tmp_path / "other")
    scorers = [Scorer(folder, "m/1") for folder in (baseline_folder, baseline_folder, other)]
    assert [score_backlog(Warehouse(workspace), scorer) for scorer in scorers] == [1, 0, 1]
