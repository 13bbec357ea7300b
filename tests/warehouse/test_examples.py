from collections import Counter

from samples import make_rows, write_csv

from weibo_mood.keys import text_key
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse.derived import clean_outcomes
from weibo_mood.warehouse.examples import (
    read_snapshot,
    take_snapshot,
    unlabelled_digest,
    unlabelled_texts,
)
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

ROWS = make_rows(1000)


def splits(cli):
    return {
        r["text"]: r["split"] for r in cli("sql", "SELECT text, split FROM texts", "--json").json
    }


def snapshot(workspace, datasets=None):
    clean_backlog(Warehouse(workspace), TextSettings())
    return take_snapshot(workspace, "m", datasets)


def test_keys_split_80_10_10_and_more_data_moves_no_text(cli, tmp_path):
    cli("import", write_csv(tmp_path / "a.csv", ROWS[:500]))
    before = splits(cli)
    cli("import", write_csv(tmp_path / "b.csv", ROWS[500:]), "--dataset", "a")
    after = splits(cli)
    assert before.items() <= after.items()
    sizes = Counter(after.values())
    assert 70 < sizes["dev"] < 130 and 70 < sizes["test"] < 130


def test_only_the_missing_split_is_carved_from_train(cli, tmp_path):
    files = (
        write_csv(tmp_path / "train.csv", ROWS[:900]),
        write_csv(tmp_path / "test.csv", ROWS[900:]),
    )
    cli("import", *files)
    found = splits(cli)
    assert {text for text, split in found.items() if split == "test"} == {t for t, _ in ROWS[900:]}
    assert 60 < Counter(found.values())["dev"] < 120


def test_no_copy_of_a_held_out_text_stays_in_train(cli, workspace, tmp_path):
    train, dev, test = ROWS[:50], ROWS[50:60], ROWS[60:70]
    copies = [
        (test[0][0], "angry"),
        (f" {test[1][0]} http://t.cn/x", "sad"),
        (f"@某人 {dev[0][0]}", "sad"),
        ("转发微博", "sad"),
    ]
    parts = {"train": train + copies, "dev": [*dev, test[2]], "test": [*test, ("网页链接", "sad")]}
    files = [write_csv(tmp_path / f"{name}.csv", rows) for name, rows in parts.items()]
    cli("import", *files, "--label-set", "m")
    data = snapshot(workspace)
    assert data.rows == {
        "train": 50,
        "dev": 10,
        "test": 11,
        "left out: copy of a test text": 3,
        "left out: copy of a dev text": 1,
        "left out: only links, names or boilerplate": 1,
    }
    assert set(zip(*read_snapshot(workspace, data.digest)["train"], strict=True)) == set(train)


def test_another_data_sets_test_counts_only_in_a_run_that_uses_it(cli, workspace, tmp_path):
    parts = {"train": ROWS[:50], "dev": ROWS[50:60], "test": ROWS[60:70]}
    files = [write_csv(tmp_path / "a" / f"{name}.csv", rows) for name, rows in parts.items()]
    cli("import", *files, write_csv(tmp_path / "b" / "test.csv", ROWS[:5]), "--label-set", "m")
    assert snapshot(workspace, ["a"]).rows["train"] == 50
    assert snapshot(workspace).rows["train"] == 45


def test_the_digest_follows_the_content_alone(cli, tmp_path):
    def digest(name, rows):
        home = tmp_path / name
        cli("import", write_csv(tmp_path / f"{name}.csv", rows), "--label-set", "m", "--home", home)
        return snapshot(Workspace.at(home)).digest

    relabelled = [(ROWS[0][0], "sad" if ROWS[0][1] != "sad" else "happy"), *ROWS[1:90]]
    assert digest("a", ROWS[:90]) == digest("b", ROWS[89::-1]) != digest("c", relabelled)


def test_cleaning_counts_every_row_and_follows_the_settings(cli, workspace, tmp_path):
    texts = ["好<br>", "长" * 100, "http://t.cn/x", ""]
    cli("import", write_csv(tmp_path / "a.csv", [(text, "x") for text in texts]))
    warehouse = Warehouse(workspace)
    assert [clean_backlog(warehouse, TextSettings()) for _ in range(2)] == [4, 0]
    assert clean_backlog(warehouse, TextSettings(max_chars=60)) == 4
    assert clean_outcomes(warehouse) == {
        "kept whole": 1,
        "cut": 1,
        "dropped: empty": 1,
        "dropped: only links, names or boilerplate": 1,
    }
    assert set(splits(cli)) == set(texts)


def test_a_corrected_file_under_a_new_name_replaces_the_old_labels(cli, workspace, tmp_path):
    corrected = [(text, "sad" if label == "angry" else label) for text, label in ROWS[:100]]
    for name, rows in (("a", ROWS[:100]), ("a_v2", corrected)):
        cli("import", write_csv(tmp_path / f"{name}.csv", rows), "--label-set", "m")
    read = read_snapshot(workspace, snapshot(workspace).digest).values()
    assert sorted(row for split in read for row in zip(*split, strict=True)) == sorted(corrected)


def test_the_unlabelled_pool_has_no_held_out_labelled_or_unreadable_text(cli, workspace, tmp_path):
    def add(name, texts):
        cli("import", write_csv(tmp_path / name / "train.csv", [(text, "") for text in texts]))
        clean_backlog(Warehouse(workspace), TextSettings())

    def in_train(texts):
        return sorted((text for text in texts if text_key(text) % 10 > 1), key=text_key)

    parts = {"train": ROWS[:20], "dev": ROWS[20:40], "test": ROWS[40:60]}
    files = [write_csv(tmp_path / "a" / f"{name}.csv", rows) for name, rows in parts.items()]
    cli("import", *files, "--label-set", "m")
    texts = [text for text, _ in ROWS]
    copies = [form.format(text) for text in texts[:60] for form in ("{} ", "@某人 {}")]
    add("old", [*texts[60:100], *texts[60:70], *copies, "转发微博", "网页链接", "分享图片"])
    assert unlabelled_texts(workspace, "m") == in_train(texts[60:100])
    assert set(unlabelled_texts(workspace, "other")) & set(texts[:20])
    before = unlabelled_digest(workspace, "m")
    add("again", texts[60:65])
    assert unlabelled_digest(workspace, "m") == before
    add("new", texts[100:120])
    newest = in_train(texts[100:120])
    assert unlabelled_texts(workspace, "m", limit=len(newest)) == newest
    digests = {unlabelled_digest(workspace, "m", limit) for limit in (None, 1000, len(newest))}
    assert len(digests - {before}) == 2
