import pyarrow.parquet as pq
import pytest
from labels.helpers import add, query
from samples import make_rows, write_csv

from weibo_mood.keys import text_key
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.ingest.label_sets import WELL_KNOWN
from weibo_mood.stages.labels.emoticons import label_by_emoticons, lexicon
from weibo_mood.stages.models.variants import BASELINE, VARIANTS
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.studies.data import examples_of
from weibo_mood.stages.studies.options import Options
from weibo_mood.stages.studies.plans import Comparison, plan_comparison
from weibo_mood.stages.training.data import Examples, Split, check_examples
from weibo_mood.stages.training.fit import fit
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse.examples import read_snapshot, take_snapshot, unlabelled_texts
from weibo_mood.warehouse.labelling import add_labels
from weibo_mood.warehouse.store import Warehouse

ROWS = make_rows(400)
MARKS = {"happy": "[哈哈]", "angry": "😡", "sad": "[泪][泪]"}
WEAK = "SELECT text, label FROM examples WHERE origin = 'emoticon' AND split = 'train'"


def in_train(text):
    """The text, with as many full stops as put it in train."""
    return text if text_key(text) % 10 > 1 else in_train(f"{text}。")


def people_label(cli, folder, **parts):
    files = [write_csv(folder / "gold" / f"{name}.csv", rows) for name, rows in parts.items()]
    cli("import", *files, "--label-set", "six-moods")


def snapshot(workspace):
    clean_backlog(Warehouse(workspace), TextSettings())
    return take_snapshot(workspace, "six-moods", None)


def test_a_model_learns_from_them_and_is_judged_by_people(cli, workspace, tmp_path):
    add(workspace, [text + MARKS[label] for text, label in ROWS[:300]])
    people_label(cli, tmp_path, dev=ROWS[300:350], test=ROWS[350:])
    done = cli("labels", "from-emoticons", "--json").json
    data = snapshot(workspace)
    splits = {name: Split(*rows) for name, rows in read_snapshot(workspace, data.digest).items()}
    train = set(zip(splits["train"].texts, splits["train"].labels, strict=True))
    assert train == {row for row in ROWS[:300] if text_key(row[0] + MARKS[row[1]]) % 10 > 1}
    assert sum(done["labels"].values()) == data.rows["in train labelled by emoticons"] == len(train)
    assert (data.rows["dev"], data.rows["test"]) == (50, 50)
    assert unlabelled_texts(workspace, "six-moods") == []
    examples = Examples("six-moods", **splits)
    check_examples(examples)
    fit(VARIANTS[BASELINE], examples, tmp_path / "model", tmp_path / "checkpoint")
    scorer = Scorer(tmp_path / "model")
    assert list(scorer.moods(scorer.probabilities(examples.test.texts))) == examples.test.labels


def test_no_fold_tests_a_weak_label(cli, workspace, tmp_path):
    add(workspace, [text + MARKS[label] for text, label in ROWS[:100]], dataset="weak")
    people_label(cli, tmp_path, train=ROWS[200:300], dev=ROWS[300:350], test=ROWS[350:])
    assert label_by_emoticons(workspace).labels
    comparison = Comparison(["weak", "gold"], Choice(["word2vec-svm"]))
    [runs] = next(plan_comparison(workspace, comparison, Options(folds=2)).rows()).tries.values()
    tested = {text for run in runs for text in examples_of(run.portion).test.texts}
    assert tested == {text for text, _ in ROWS[200:]}


def test_only_clear_cases_get_a_label_and_every_emoticon_goes(workspace):
    clear = {
        "周末去爬山[围观][嘻嘻]❤️": ("周末去爬山", "happy"),
        "@小王［怒］快递又丢了": ("@小王 快递又丢了", "angry"),
        "今天和老同学见面了[哈哈]//@某人:没赶上[泪]": (
            "今天和老同学见面了 //@某人:没赶上",
            "happy",
        ),
    }
    unclear = ["又哭又笑的一天[哈哈][泪]", "服务可真好啊[赞][微笑]", "[泪]唉", "只是路过这里[围观]"]
    unclear += ["下班时间到了[哈哈]", "下班时间到了[泪]", "电脑又死机了&#128545;"]
    add(workspace, map(in_train, [*clear, *unclear]))
    label_by_emoticons(workspace)
    found = {(text.strip("。 "), label) for text, label in query(workspace, WEAK)}
    assert found == set(clear.values())
    assert query(workspace, "FROM examples WHERE clean_text LIKE '%[%'") == []


def test_no_held_out_or_peoples_text_gets_into_train_under_an_emoticon(cli, workspace, tmp_path):
    a, b, c, d, e, f = (text for text, _ in ROWS[:6])
    add(workspace, [in_train(f"{text}[哈哈]") for text in (a, b, f"@某人 {c}", d, e)])
    add(workspace, [in_train(f"{f}[吃惊]")], start=10)
    assert label_by_emoticons(workspace).left_out == {}
    # These arrive later, so the guard can't lie in the labelling.
    test = [(a, "sad"), (f"{b}[泪]", "happy")]
    people_label(cli, tmp_path, train=[(d, "sad")], dev=[(c, "sad")], test=test)
    data = snapshot(workspace)
    assert data.rows == {
        "train": 2,
        "dev": 1,
        "test": 2,
        "in train labelled by emoticons": 1,
        "left out: copy of a test text": 2,
        "left out: copy of a dev text": 1,
        "left out: copy of a text that people labelled": 1,
        "left out: class that only emoticons gave": 1,
    }
    assert (f"{b}[泪]", "happy") in zip(*read_snapshot(workspace, data.digest)["test"], strict=True)


def test_a_persons_label_wins_and_brings_the_emoticons_back(workspace):
    text = in_train("这下全都完了[哈哈]")
    add(workspace, [text])
    label_by_emoticons(workspace)
    [(text_id,)] = query(workspace, "SELECT text_id FROM texts")
    add_labels(Warehouse(workspace), "six-moods", {text_id: "sad"}, "new", "a")
    assert query(workspace, "SELECT text, label FROM examples") == [(text, "sad")]
    again = label_by_emoticons(workspace)
    assert (again.labels, again.compared, again.agreed) == ({}, 1, 0)


def test_a_second_run_replaces_the_first_and_undo_removes_it(cli, workspace):
    for name, rows in (("a", ROWS[:20]), ("b", ROWS[20:40])):
        add(workspace, [in_train(text + MARKS[label]) for text, label in rows], dataset=name)
    command = "labels", "from-emoticons", "--label-set", "polarity"
    assert "Emoticons label 40 texts in polarity" in cli(*command).out
    capped = cli(*command, "--dataset", "a", "--per-class", "2", "--json").json
    assert capped["labels"] == {"negative": 2, "positive": 2}
    assert cli(*command, "--undo", "--dataset", "b", "--json").json == {"removed": 20}
    assert cli(*command[:2], "--undo", "--json").json == {"removed": 4}
    for wrong in (["--label-set", "stars"], ["--dataset", "c"]):
        assert cli(*command[:2], *wrong).status == 2


@pytest.mark.parametrize("classes", [*WELL_KNOWN.values(), {"正面", "中性", "负面"}])
def test_every_class_that_has_a_mood_has_emoticons(classes):
    assert set(lexicon(classes).values()) == classes - {"neutral", "none", "中性"} | {None}


def test_a_snapshot_of_the_first_format_still_reads(cli, workspace, tmp_path):
    people_label(cli, tmp_path, test=[("太好了[哈哈]", "happy")])
    digest = snapshot(workspace).digest
    path = workspace.snapshots / f"{digest}.parquet"
    first = pq.read_table(path).drop_columns("origin").replace_schema_metadata({"format": "1"})
    pq.write_table(first, path)
    assert read_snapshot(workspace, digest)["test"] == (["太好了[哈哈]"], ["happy"])
