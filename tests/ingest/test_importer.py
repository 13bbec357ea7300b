from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest
from ingest.samples import ROWS, TABLE, TEXTS, query, save, save_workbook

from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.stages.ingest.importer import import_files, undo_imports
from weibo_mood.stages.ingest.naming import dataset_and_split
from weibo_mood.stages.ingest.options import ImportOptions, ReadOptions
from weibo_mood.warehouse.forget import forget
from weibo_mood.warehouse.schemas import ARRIVING, TABLES
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.warehouse.texts import add_crawled

SIX = ["angry", "fear", "happy", "neutral", "sad", "surprise"]
MID = 5_000_000_000_000_001
NOON = "2024-03-25 12:00"


@pytest.fixture
def load(tmp_path, workspace):
    def load(name, content, **options):
        return import_files(workspace, [save(tmp_path / name, content)], ImportOptions(**options))[
            0
        ]

    return load


def with_labels(labels):
    return [TABLE[0], *((f"第{number}条", label) for number, label in enumerate(labels))]


def crawl(workspace, id, text):
    row = {"id": str(id), "dataset": "topic", "kind": "post", "text": text}
    with Warehouse(workspace).transaction() as transaction:
        add_crawled(transaction, pa.Table.from_pylist([row], ARRIVING))


def test_every_row_arrives_unaltered(load, workspace):
    rows = [*ROWS, ROWS[0], ("", "sad"), ("没有标签", "")]
    result = load("a.csv", [TABLE[0], *rows])
    assert (result.rows, result.added, result.labelled, result.labels_changed) == (7, 7, 6, 0)
    assert query(
        workspace,
        "SELECT text, coalesce(label, ''), key FROM texts LEFT JOIN labels USING (text_id) "
        "ORDER BY id",
    ) == [(text, label, text_key(text)) for text, label in rows]


def test_importing_again_adds_nothing_and_is_still_checked(load, tmp_path, workspace):
    first, seen = load("a.csv", TABLE), []
    before = sorted(workspace.home.rglob("*"))
    [again] = import_files(workspace, [tmp_path / "a.csv"], check=lambda *args: seen.append(args))
    assert (again.added, again.dataset, again.label_set) == (0, "a", first.label_set)
    assert seen == [("a", Counter(label for _, label in ROWS))]
    assert sorted(workspace.home.rglob("*")) == before


def test_a_file_named_twice_counts_once(tmp_path, workspace):
    results = import_files(workspace, [save(tmp_path / "a.csv", TABLE)] * 2)
    assert [result.added for result in results] == [4, 0]
    assert query(workspace, "SELECT count(*) FROM imports") == [(1,)]


def test_a_check_sees_all_the_files_and_can_stop_them(tmp_path, workspace):
    def refuse(name, counts):
        raise InputError(f"{name} {sorted(counts.items())}")

    files = [save(tmp_path / "s" / "train.csv", with_labels([1, 2, 2]))]
    files.append(save(tmp_path / "s" / "dev.csv", with_labels([2, 3])))
    with pytest.raises(InputError) as raised:
        import_files(workspace, files, check=refuse)
    assert str(raised.value) == "s [('1', 1), ('2', 3), ('3', 1)]"
    assert not workspace.home.exists()


def test_a_corrected_copy_changes_labels_and_its_undo_restores_them(load, tmp_path, workspace):
    load("a.csv", TABLE)
    rows = [TABLE[0], *reversed(ROWS[1:]), (TEXTS[0], "sad")]
    [result] = import_files(workspace, [save_workbook(tmp_path / "a.xlsx", data=rows)])
    assert (result.added, result.labels_changed, result.label_set) == (0, 1, "a")
    sad = "SELECT count(*) FROM labels WHERE label = 'sad'"
    assert query(workspace, sad) == [(2,)]
    [undone] = undo_imports(workspace)
    assert (undone.file, undone.texts_removed, undone.texts_kept) == ("a.xlsx", 0, 4)
    assert query(workspace, sad) == [(1,)]


@pytest.mark.parametrize("id", [1, "5.24059E+15", MID - 1, MID])
def test_a_shared_id_never_merges_different_rows(load, id):
    header = ("id", "text", "time")
    assert load("a.csv", [header, (id, "一", NOON), (id, "二", NOON)], dataset="d").added == 2
    assert load("b.csv", [header, (id, "三", NOON)], dataset="d").added == 1
    assert load("c.csv", [header, (id, "四", NOON)], dataset="d").added == 1


def test_rounded_ids_do_not_merge_like_comments(load):
    assert load("a.csv", [("id", "text"), (MID - 1, "支持"), (MID - 1, "支持")]).added == 2


def test_one_text_at_two_times_or_in_two_splits_is_two_rows(load):
    load("a.csv", [("text", "time"), ("支持", NOON)], dataset="d")
    assert load("b.csv", [("text", "time"), ("支持", "2024-03-26")], dataset="d").added == 1
    load("s/train.csv", [("id", "text"), (MID, "一")])
    assert load("s/test.csv", [("id", "text"), (MID, "一")]).added == 1


def test_a_post_is_stored_once_however_it_arrives(load, workspace):
    crawl(workspace, MID, "下雨了[泪]")
    header = ("id", "text", "time")
    rows = [header, (MID, "下雨了", NOON), *[(MID + 1, "天 晴了[太阳]", NOON)] * 2]
    assert load("a.csv", rows, dataset="topic").added == 1
    assert load("b.csv", [header, (MID + 1, "天晴了", f"{NOON}:41")], dataset="topic").added == 0


@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_that_excel_has_ruined_is_the_same_rows(load, order):
    sound = [(MID + number, text, f"{NOON}:3{number}") for number, text in enumerate("好好差")]
    ruined = [("5E+15", text, "2024/3/25 12:00") for text in "好好差"]
    copies = [sound, ruined][::order]
    assert [load("a.csv", [("id", "text", "time"), *rows]).added for rows in copies] == [3, 0]


@pytest.mark.parametrize(
    ("name", "dataset", "split"),
    [
        ("smp/train.csv.gz", "smp", "train"),
        ("smp/Valid.TSV", "smp", "dev"),
        ("smp/测试集.xlsx", "smp", "test"),
        ("smp/test-00000-of-00001.parquet", "smp", "test"),
        ("smp/all.csv", "smp", None),
        ("smp/usual_eval_labeled.txt", "usual", "dev"),
        ("smp/train_delays.csv", "train_delays", None),
        ("smp/protest.csv", "protest", None),
        ("smp/films.pos", "films", None),
    ],
)
def test_what_a_name_gives(name, dataset, split):
    assert dataset_and_split(Path(name), ImportOptions()) == (dataset, split)
    assert dataset_and_split(Path(name), ImportOptions("mine", "none")) == ("mine", None)


def test_a_split_column_counts_unless_a_split_is_named(load, workspace):
    rows = [("text", "split"), ("a", "Train"), ("b", "validation"), ("c", "test")]
    load("a.csv", rows)
    load("b.csv", rows, split="dev")
    found = query(workspace, "SELECT published_split FROM stored.texts ORDER BY dataset, text")
    assert [split for (split,) in found] == ["train", "dev", "test", "dev", "dev", "dev"]


def test_words_join_the_set_that_has_them(load):
    assert load("a.csv", with_labels(SIX)).label_set == "six-moods"
    assert load("b.csv", with_labels(["Sad", "happy"])).label_set == "six-moods"
    assert load("c.csv", with_labels(["sad", "happy"] * 300)).label_set == "c"
    assert load("d.csv", with_labels(["sad", "happy"])).label_set == "c"
    assert load("e.pos", "fine\n").label_set == "polarity"
    assert load("f #1?.csv", with_labels(["好评", "差评"])).label_set == "f-1"
    assert load("g.csv", "text\n一\n").label_set is None
    with pytest.raises(InputError, match="several label sets: c, six-moods"):
        load("h.csv", with_labels(["sad"]))


def test_numbers_start_a_set_unless_told_or_at_home(load):
    assert load("a.csv", with_labels([0, 1])).label_set == "a"
    assert load("b.csv", with_labels([0, 1])).label_set == "b"
    assert load("c.csv", with_labels([0, 1]), label_set="a").label_set == "a"
    assert load("d.csv", with_labels([1, 2]), dataset="b").label_set == "b"
    assert load("polarity.csv", with_labels([0, 1])).label_set == "polarity-2"
    with pytest.raises(InputError, match="has the labels 0, 1, but these files have sad"):
        load("e.csv", with_labels(["sad"]), label_set="a")


def test_only_our_own_mood_column_is_a_models(load, workspace):
    load("ours.csv", "text,mood,confidence,p_negative,p_positive\n一,positive,0.9,0.1,0.9\n")
    load("theirs.csv", "text,mood,confidence\n一,好,high\n")
    load("both.csv", "text,input_mood,mood,confidence,p_差\n一,好,差,1,1\n")
    load("neither.csv", TABLE, read=ReadOptions(label_column="none"))
    assert query(
        workspace,
        "SELECT dataset, label_set, label, origin FROM labels JOIN texts USING (text_id) "
        "ORDER BY dataset",
    ) == [
        ("both", "theirs", "好", "imported"),
        ("ours", "polarity", "positive", "model"),
        ("theirs", "theirs", "好", "imported"),
    ]


def test_undo_leaves_nothing_and_the_file_can_come_again(load, workspace):
    result = load("a.csv", TABLE)
    with Warehouse(workspace).transaction() as transaction:
        transaction.append(
            "clean",
            "SELECT text_id, text AS clean_text, key AS digest, false AS cut, NULL AS dropped "
            "FROM texts",
        )
        transaction.append(
            "predictions",
            "SELECT text_id, 'm' AS model, 'sad' AS mood, 1 AS confidence, NULL AS probabilities "
            "FROM texts",
        )
    undo_imports(workspace, [result.import_id])
    assert [table for table in TABLES if query(workspace, f"FROM stored.{table}")] == []
    assert load("a.csv", TABLE).added == 4


def test_undo_keeps_what_something_else_holds(load, workspace):
    crawl(workspace, MID, "crawled")
    texts = ["crawled", "in both", "labelled", "only here"]
    load("a.csv", [("id", "text"), *enumerate(texts, MID)], dataset="topic")
    load("b.csv", [("id", "text"), (MID + 1, "in both")], dataset="topic")
    with Warehouse(workspace).transaction() as transaction:
        transaction.append(
            "labels",
            "SELECT text_id, 's' AS label_set, 'sad' AS label, 'person' AS origin, "
            "'page' AS source, now() AS labelled_at FROM texts WHERE text = 'labelled'",
        )
    undo_imports(workspace, ["a.csv"])
    assert query(workspace, "SELECT list(text ORDER BY text) FROM texts") == [(texts[:3],)]
    undo_imports(workspace, ["b.csv"])
    assert query(workspace, "SELECT text FROM texts ORDER BY 1") == [("crawled",), ("labelled",)]


def test_undo_keeps_a_text_that_was_crawled_after_its_import(load, workspace):
    load("a.csv", [("id", "text"), (MID, "both"), (MID + 1, "only here")], dataset="topic")
    crawl(workspace, MID, "both")
    undo_imports(workspace, ["a.csv"])
    assert query(workspace, "SELECT text FROM texts") == [("both",)]


def test_undo_finds_a_train_file_by_its_folder(load, tmp_path, workspace):
    load("one/train.csv", TABLE)
    load("two/train.csv", TABLE)
    with pytest.raises(InputError, match="two/train"):
        undo_imports(workspace, ["missing.csv"])
    undo_imports(workspace, [tmp_path / "one" / "train.csv"])
    assert query(workspace, "SELECT DISTINCT dataset FROM texts") == [("two",)]


def test_a_forgotten_post_comes_back_neither_as_text_nor_as_label(load, workspace):
    rows = [("id", "text", "label"), (MID, "一", "sad"), (MID + 1, "二", "happy")]
    load("a.csv", rows)
    forget(workspace, {str(MID): ""})
    assert load("b.csv", rows).added == 1
    assert query(workspace, "SELECT DISTINCT label FROM labels") == [("happy",)]


def test_a_dry_run_names_the_label_set_and_writes_nothing(tmp_path, workspace):
    [result] = import_files(workspace, [save(tmp_path / "a.csv", with_labels(SIX))], dry_run=True)
    assert (result.label_set, result.added, result.already_imported) == ("six-moods", 0, False)
    assert not workspace.home.exists()
