import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labels.helpers import FIRST_ID, add, by_people, query

from weibo_mood.stages.labels import ids


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def sheet(cli, texts, tmp_path):
    path = tmp_path / "sheet.csv"
    cli("labels", "export", path, "--labels", "angry,happy,sad", "--rows", 10)
    return path


def fill(path, labels):
    rows = read(path)
    for row, label in zip(rows, labels, strict=False):
        row["label"] = label
    save(path, rows)
    return rows


def test_labels_by_name_number_or_translation_come_back_once(cli, workspace, sheet):
    rows = fill(sheet, ["Sad ", "２", "愤怒"])
    cli("labels", "export", sheet.with_name("other.csv"), "--labels", "sad,angry,happy")
    done = cli("labels", "import", sheet, "--json").json
    assert (done["added"], done["blank"]) == (3, 7)
    expected = dict(zip((row["text"] for row in rows), ["sad", "happy", "angry"], strict=False))
    assert dict(by_people(workspace)) == expected
    save(sheet, rows[::-1], "gb18030")
    assert cli("labels", "import", sheet, "--json").json["already_stored"] == 3
    assert len(by_people(workspace)) == 3


def test_a_sheet_filled_further_adds_the_difference_and_can_be_undone(cli, workspace, sheet):
    fill(sheet, ["sad", "sad"])
    cli("labels", "import", sheet)
    before = by_people(workspace)
    fill(sheet, ["sad", "happy", "angry"])
    done = cli("labels", "import", sheet, "--json").json
    assert (done["added"], done["changed"], done["already_stored"]) == (2, 1, 1)
    assert cli("labels", "import", sheet, "--undo", "--json").json == {"removed": 2}
    assert by_people(workspace) == before


def test_going_back_to_earlier_answers_counts(cli, workspace, sheet):
    for label in ("sad", "happy", "sad"):
        fill(sheet, [label])
        assert cli("labels", "import", sheet, "--json").json["added"] == 1
        assert query(workspace, "SELECT label FROM counted_labels") == [(label,)]


def test_a_workbook_keeps_formulas_as_text(cli, workspace, tmp_path):
    texts, path = ["=1+1", "+好", "@某人 你好"], tmp_path / "sheet.xlsx"
    add(workspace, texts)
    cli("labels", "export", path, "--labels", "1,0")
    workbook = openpyxl.load_workbook(path)
    for id, text, label, *_ in workbook.active.iter_rows(min_row=2):
        assert (id.data_type, text.data_type) == ("s", "s")
        label.value = 1.0
    workbook.save(path)
    assert cli("labels", "import", path).status == 0
    assert sorted(by_people(workspace)) == sorted((text, "1") for text in texts)


def swap_texts(rows):
    rows[0]["text"], rows[1]["text"] = rows[1]["text"], rows[0]["text"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[1].update(label="sadd"), "there is no label 'sadd'"),
        (lambda rows: rows[1].update(label="4"), "there is no label '4'"),
        (lambda rows: rows[1].update(id="1.2E+15"), "is not an id"),
        (lambda rows: rows[1].update(label_set="other"), "should be topic"),
        (lambda rows: rows.append({**rows[0], "label": "happy"}), "Keep one"),
        (lambda rows: [row.pop("id") for row in rows], "one column id"),
        (lambda rows: [row.update(label="") for row in rows], "has no labels"),
        (swap_texts, "only some columns were sorted"),
    ],
)
def test_one_bad_row_stores_nothing(cli, workspace, sheet, spoil, message):
    rows = fill(sheet, ["sad"] * 3)
    spoil(rows)
    save(sheet, rows)
    outcome = cli("labels", "import", sheet)
    assert (outcome.status, by_people(workspace)) == (2, [])
    assert message in outcome.err


def test_export_never_overwrites(cli, sheet):
    rows = fill(sheet, ["sad"])
    assert cli("labels", "export", sheet).status == 2
    assert read(sheet) == rows


def test_a_forgotten_text_gets_no_label(cli, workspace, texts, sheet):
    rows = fill(sheet, ["sad", "sad"])
    cli("forget", FIRST_ID + texts.index(rows[0]["text"]))
    assert cli("labels", "import", sheet, "--json").json["gone"] == 1
    assert query(workspace, "SELECT count(*) FROM stored.labels") == [(1,)]


def test_dev_and_test_rows_carry_no_guess(cli, workspace, texts, baseline_folder, tmp_path):
    cli("labels", "export", tmp_path / "a.csv", "--model", baseline_folder, "--rows", 50)
    split = dict(query(workspace, "SELECT text, split FROM texts"))
    guessed = {(split[row["text"]], bool(row["model_guess"])) for row in read(tmp_path / "a.csv")}
    assert guessed == {("train", True), ("dev", False), ("test", False)}


def test_reviewed_rows_leave_the_queue(cli, spoilt, tmp_path):
    path = tmp_path / "review.csv"
    cli("labels", "export", path, "--review")
    first, *others = read(path)
    fill(path, [first["current_label"], *(row["model_guess"] for row in others)])
    assert cli("labels", "import", path, "--json").json["changed"] == len(others)
    assert "No label looks wrong" in cli("labels", "export", tmp_path / "b.csv", "--review").err


@given(st.integers(0, 2**64 - 1))
def test_an_id_comes_back_and_is_no_number(text_id):
    assert ids.parsed(ids.written(text_id)) == text_id
    with pytest.raises(ValueError):
        float(ids.written(text_id))
