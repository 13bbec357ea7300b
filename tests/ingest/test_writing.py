import csv
import json
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ingest.samples import TABLE, save, save_workbook, texts_of

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import xlsx
from weibo_mood.stages.ingest.predict_file import check_output, predict_file
from weibo_mood.stages.ingest.writer import FORMS, write_table

OURS = ["mood", "confidence", "p_long", "p_short"]
RISKY = [
    "=1+1",
    "@某人 你好",
    "+86 电话",
    "- 列表",
    "'=already",
    "{=A1}",
    "<r>&</r>",
    "http://a.example",
]


class ByLength:
    """A scorer whose answers show which text each belongs to."""

    def __init__(self, fail=False):
        self.fail, self.scored = fail, 0

    def columns(self, texts, advance=None):
        self.scored += sum(map(bool, texts))
        if self.fail and self.scored:
            raise KeyboardInterrupt
        moods = [("long" if len(text) > 3 else "short") if text else None for text in texts]
        sure = pa.array([mood and 0.9 for mood in moods], pa.float32())
        return pa.table([pa.array(moods, pa.string()), sure, sure, sure], names=OURS)


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_every_row_and_column_comes_back_in_order(tmp_path):
    header = ["备注", "内容", "备注", "", "编号"]
    rows = [["a", "一二\n三四", "b", "c", "007"], ["", "", "", "", "8"], ["", "好", "", "", "-9"]]
    source = save(tmp_path / "in.csv", [[*row, ""] for row in [header, *rows]], "gb18030")
    assert predict_file(ByLength(), source, tmp_path / "new" / "out.csv") == 3
    assert (tmp_path / "new" / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert csv_rows(tmp_path / "new" / "out.csv") == [
        header + OURS,
        [*rows[0], "long", "0.9", "0.9", "0.9"],
        [*rows[1], "", "", "", ""],
        [*rows[2], "short", "0.9", "0.9", "0.9"],
    ]


def test_an_empty_row_in_a_lone_column_keeps_its_place(tmp_path, capsys):
    predict_file(ByLength(), save(tmp_path / "in.txt", "好\n\n一二三四\n\n"), None, as_json=True)
    assert [row["mood"] for row in json.loads(capsys.readouterr().out)] == ["short", None, "long"]


def test_a_workbook_keeps_its_kinds_and_long_ids_become_text(tmp_path):
    when = datetime.fromisoformat("2024-03-25 18:30")
    rows = [("id", "text", "n", "when"), (5000000000000001, "好", 1.5, when), (7, "差", True, "?")]
    predict_file(ByLength(), save_workbook(tmp_path / "in.xlsx", data=rows), tmp_path / "out.xlsx")
    found = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[:6] for row in found[1:]] == [
        ("5000000000000001", "好", 1.5, when, "short", 0.9),
        (7, "差", True, "?", "short", 0.9),
    ]


def test_a_csvs_counts_are_numbers_in_a_workbook(tmp_path):
    source = save(tmp_path / "in.csv", "id,text,点赞数\n007,好,12\n")
    predict_file(ByLength(), source, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1][:3] == (
        "007",
        "好",
        12,
    )


def test_no_text_becomes_a_formula(tmp_path):
    source = save(tmp_path / "in.csv", [("text", "=name"), *((text, "x") for text in RISKY)])
    for name in ("out.xlsx", "out.csv"):
        predict_file(ByLength(), source, tmp_path / name)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["A"][1:]] == RISKY
    assert {cell.data_type for cell in sheet["A"] + sheet["B"]} == {"s"}
    assert not [cell for row in csv_rows(tmp_path / "out.csv") for cell in row if cell[0] in "=+-@"]


@settings(max_examples=80)
@given(
    texts=st.lists(
        st.text("好a1 \"',\t\r\n=@-😀<&", max_size=8) | st.sampled_from(RISKY), min_size=1
    ),
    suffix=st.sampled_from(sorted(FORMS)),
)
def test_what_is_written_reads_back_the_same(tmp_path_factory, texts, suffix):
    folder = tmp_path_factory.getbasetemp()
    records = [{"id": number, "text": text} for number, text in enumerate(texts)]
    predict_file(ByLength(), save(folder / "in.json", json.dumps(records)), folder / f"out{suffix}")
    assert texts_of(folder / f"out{suffix}") == texts


def test_json_keeps_nesting_and_parquet_every_digit(tmp_path):
    records = [
        {"id": 2**62 + 1, "text": "好", "user": {"tags": [1]}, "n": 1, "mixed": 2**62 + 1},
        {"id": 2, "text": "差", "user": None, "n": 0.5, "mixed": 0.5},
    ]
    source = save(tmp_path / "in.json", json.dumps(records))
    for name in ("out.json", "out.parquet"):
        predict_file(ByLength(), source, tmp_path / name)
    written = json.loads((tmp_path / "out.json").read_bytes())
    assert [{key: row[key] for key in records[0]} for row in written] == records
    first = pq.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert list(first.values())[:5] == [2**62 + 1, "好", '{"tags": [1]}', 1.0, str(2**62 + 1)]


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table(
        {
            "text": pa.array(["好"]).dictionary_encode(),
            "id": pa.array([2**64 - 1], pa.uint64()),
            "when": pa.array([1_711_362_600_000_000_001], pa.timestamp("ns", "Asia/Shanghai")),
            "tags": [[{"a": 1}]],
            "shares": pa.array([[("a", 0.1)]], pa.map_(pa.string(), pa.float32())),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    predict_file(ByLength(), tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").drop_columns(OURS).equals(table)


def test_a_users_mood_column_is_set_aside(tmp_path):
    source = save(tmp_path / "in.csv", "text,mood,input_mood\n好,mine,older\n")
    predict_file(ByLength(), source, tmp_path / "out.csv")
    assert [row[:4] for row in csv_rows(tmp_path / "out.csv")] == [
        ["text", "input_input_mood", "input_mood", "mood"],
        ["好", "mine", "older", "short"],
    ]


def test_a_bad_output_is_refused_before_the_work(tmp_path):
    source = save(tmp_path / "in.csv", TABLE)
    (tmp_path / "alias.csv").hardlink_to(source)
    save(tmp_path / "open.xlsx", "old")
    save(tmp_path / "~$open.xlsx", "")
    for name, message in {
        "in.csv": "is the input",
        "alias.csv": "is the input",
        "open.xlsx": "open in Excel",
        "out.doc": "End it in",
        "": "is a folder",
        "in.csv/out.csv": "can't be written",
    }.items():
        with pytest.raises(InputError, match=message):
            check_output(source, tmp_path / name)


def test_a_fault_in_the_last_row_is_met_before_any_scoring(tmp_path, monkeypatch):
    scorer = ByLength()
    source = save(tmp_path / "in.csv", "text,n\n" + "好,1\n" * 30_000 + "好,1,2\n")
    with pytest.raises(InputError, match="line 30002"):
        predict_file(scorer, source, tmp_path / "out.csv")
    with pytest.raises(InputError, match="line 3 doesn't fit a workbook"):
        predict_file(scorer, save(source, "text\n好\n" + "长" * 40_000), tmp_path / "out.xlsx")
    monkeypatch.setattr(xlsx, "MOST_ROWS", 3)
    with pytest.raises(InputError, match="doesn't fit a workbook"):
        predict_file(scorer, save(source, TABLE), tmp_path / "out.xlsx")
    assert scorer.scored == 0


@pytest.mark.parametrize("suffix", FORMS)
def test_an_interrupted_run_leaves_the_old_output(tmp_path, suffix):
    source, out = (
        save(tmp_path / "a" / "in.csv", TABLE),
        save(tmp_path / "a" / f"out{suffix}", "old"),
    )
    with pytest.raises(KeyboardInterrupt):
        predict_file(ByLength(fail=True), source, out)
    assert (sorted(out.parent.iterdir()), out.read_bytes()) == ([source, out], b"old")


def test_any_query_can_be_printed(capsys):
    def result():
        return duckdb.sql(
            """SELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS n, 0.1::FLOAT AS f, sum(3) AS s, 1.5 AS d,
            DATE '2024-03-25' AS day, MAP {'k': [1]} AS m, '=1' AS t, -4 AS minus, NULL AS none"""
        ).to_arrow_reader()

    write_table(result(), form="json")
    [record] = json.loads(capsys.readouterr().out)
    assert list(record.values()) == [
        1,
        2,
        None,
        0.1,
        3,
        1.5,
        "2024-03-25",
        {"k": [1]},
        "=1",
        -4,
        None,
    ]
    write_table(result())
    assert capsys.readouterr().out.splitlines()[1] == (
        '1,2,nan,0.1,3,1.5,2024-03-25,"{""k"": [1]}",\'=1,-4,'
    )


@pytest.mark.parametrize("suffix", FORMS)
def test_any_table_can_be_saved_even_an_empty_one(tmp_path, suffix):
    table = pa.table(
        {"text": ["好"], "d": [Decimal("1.5")], "day": [date(1800, 1, 1)], "b": [b"\0"]}
    )
    write_table(table.slice(0, 0), tmp_path / f"empty{suffix}")
    assert (tmp_path / f"empty{suffix}").exists()
    write_table(table, tmp_path / f"a{suffix}")
    assert texts_of(tmp_path / f"a{suffix}") == ["好"]
