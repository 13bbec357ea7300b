import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ingest.samples import LABELS, ROWS, TABLE, TEXTS, as_csv, save, save_workbook, texts_of

from weibo_mood.stages.ingest.labelled import read_labelled
from weibo_mood.stages.ingest.options import ReadOptions

RECORDS = [{"content": text, "label": label} for text, label in ROWS]


def labelled(path, **options):
    return read_labelled(path, ReadOptions(**options))


@pytest.mark.parametrize("separator", ",\t;|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-be"])
def test_encoding_and_separator_make_no_difference(tmp_path, encoding, separator):
    path = save(tmp_path / "a.txt", as_csv(TABLE, delimiter=separator), encoding)
    assert labelled(path) == (TEXTS, LABELS)


def test_big5(tmp_path):
    texts = ["今天的天氣真好，我們一起去公園散步", "這家餐廳的服務態度實在太差了"]
    assert texts_of(save(tmp_path / "a.csv", "\n".join(["內容", *texts]), "big5")) == texts


LAYOUTS = {
    "a title": [("三月评论汇总",), (), *TABLE],
    "a title that is a column's name": [("评论", ""), *TABLE],
    "notes": [("# exported today",), ("导出人", "某单位"), *TABLE],
    "empty rows": [TABLE[0], (), *ROWS[:2], ("", ""), (" ",), *ROWS[2:], ("", ""), ()],
    "case and spaces": [(" TEXT", "Label "), *((t, f" {label.upper()} ") for t, label in ROWS)],
    "a full stop": [TABLE[0], *((text, f"{label}。") for text, label in ROWS)],
    "Chinese names": [("情绪", "评论内容"), *((label, text) for text, label in ROWS)],
    "an offset": [(), *(("", *row) for row in TABLE)],
    "a trailing separator": [(*row, "") for row in TABLE],
    "the header again": [*TABLE[:3], TABLE[0], *TABLE[3:]],
    "no header": ROWS,
}


@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_makes_no_difference(tmp_path, rows):
    assert labelled(save(tmp_path / "a.csv", rows)) == (TEXTS, LABELS)
    assert labelled(save_workbook(tmp_path / "a.xlsx", data=rows)) == (TEXTS, LABELS)


FORMS = {
    "cr.csv": as_csv(TABLE, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "hint.csv": "sep=;\r\n" + as_csv(TABLE, delimiter=";"),
    "really-text.xls": as_csv(TABLE, delimiter="\t"),
    "array.json": json.dumps(RECORDS, indent=2),
    "array.txt": json.dumps(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"message": "ok", "data": {"tags": [{"a": 1}], "list": RECORDS}}),
    "by-id.json": json.dumps(dict(enumerate(RECORDS))),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "rows.json": json.dumps(TABLE),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms_gzipped_or_not(tmp_path, name):
    assert labelled(save(tmp_path / name, FORMS[name])) == (TEXTS, LABELS)
    packed = save(tmp_path / f"{name}.gz", gzip.compress(FORMS[name].encode()))
    assert labelled(packed) == (TEXTS, LABELS)


def test_binary_forms_gzipped_or_not(tmp_path):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", save_workbook(tmp_path / "a.xlsx", data=TABLE)):
        assert labelled(path) == (TEXTS, LABELS)
        packed = save(tmp_path / "a.gz", gzip.compress(path.read_bytes()))
        assert labelled(packed) == (TEXTS, LABELS)


def test_a_space_after_each_separator_is_not_text(tmp_path):
    path = save(tmp_path / "a.csv", 'label, text\nsad, "走了, 再见"\nhappy, 来了\n')
    assert labelled(path) == (["走了, 再见", "来了"], ["sad", "happy"])


def test_a_tsv_that_never_quotes_keeps_its_quotation_marks(tmp_path):
    texts = ['"五星"酒店就这样', '"没有写完', "还行"]
    path = save(tmp_path / "a.tsv", "label\ttext_a\n" + "".join(f"0\t{t}\n" for t in texts))
    assert texts_of(path) == texts


def test_text_tab_number_without_a_header(tmp_path):
    path = save(
        tmp_path / "train.txt", "下雨了,没带伞\t1\n涨工资了\t2\n下雪了\t3\n又下雨了\t1\n", "utf-16"
    )
    assert labelled(path) == (["下雨了,没带伞", "涨工资了", "下雪了", "又下雨了"], list("1231"))


def test_columns_by_number(tmp_path):
    path = save(tmp_path / "a.csv", [(7, label, text) for text, label in ROWS])
    assert labelled(path, text_column="3", label_column="2") == (TEXTS, LABELS)


def test_plain_lines_are_whole_and_end_only_at_cr_or_lf(tmp_path):
    lines = ['[泪]"太难了,真的', "评论", "a\x85b\u2028c\x0cd", "转发,评论,走起"]
    assert texts_of(save(tmp_path / "a.txt", "\r\n\n".join(lines))) == lines


def test_a_lone_column_keeps_its_commas(tmp_path):
    path = save(tmp_path / "a.csv", 'text\n好,很好\n"一\n二"\n""\n')
    assert texts_of(path) == ["好,很好", "一\n二", ""]


def test_a_suffix_gives_the_label(tmp_path):
    lines = ["a naïve plot … and a tired cast", "the café scene is the only one that works"]
    path = save(tmp_path / "films.neg", "\n".join(lines), "cp1252")
    assert labelled(path) == (lines, ["negative"] * 2)


@pytest.mark.parametrize(
    ("post", "flag"), [("emotion-type", "emotion_tag"), ("emotion-type1", "opinionated")]
)
def test_nlpcc_posts_and_sentences(tmp_path, post, flag):
    document = f"""<?xml version="1.0" encoding="GB18030"?><Data><weibo id="1" {post}="like">
        <sentence id="1" {flag}="N">今天去了新开的书店。</sentence>
        <sentence id="2" {flag}="Y" emotion-1-type="like">安静&amp;舒服！</sentence>
        </weibo></Data>"""
    path = save(tmp_path / "a.xml", document, "gb18030")
    assert labelled(path) == (["今天去了新开的书店。安静&舒服！"], ["like"])
    assert labelled(path, sheet="sentences") == (
        ["今天去了新开的书店。", "安静&舒服！"],
        ["none", "like"],
    )


def test_the_sheet_with_texts_is_found_or_named(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", 说明=[("内容",)], 数据=TABLE, 空=[])
    assert texts_of(path) == TEXTS
    path = save_workbook(tmp_path / "b.xlsx", March=TABLE[:2], April=TABLE)
    assert texts_of(path, sheet="april") == TEXTS


def test_numbers_stay_as_the_user_sees_them(tmp_path):
    rows = [("text", "label"), (666, 1.0), ("好", "2.0"), ("差", 3), ("？", None), ("！", "#N/A")]
    assert labelled(save_workbook(tmp_path / "a.xlsx", data=rows)) == (
        ["666", "好", "差", "？", "！"],
        ["1", "2", "3", None, None],
    )


def test_a_field_that_appears_late_is_read(tmp_path):
    lines = ['{"text": "甲"}'] * 30_000 + ['{"text": null, "label": "none"}']
    texts, labels = labelled(save(tmp_path / "a.jsonl", "\n".join(lines)))
    assert (len(texts), texts[-1], labels[-2:]) == (30_001, "", [None, "none"])


def test_half_an_emoji_is_marked(tmp_path):
    path = save(tmp_path / "a.json", r'["\ud83d\ude00 \ud83d", "\\ud83d"]')
    assert texts_of(path) == ["😀 \ufffd", r"\ud83d"]


@settings(max_examples=150)
@given(
    texts=st.lists(st.text("好差a \"',;\t\r\n=#[{😀\\", max_size=12), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_well_formed_table_is_read_exactly(tmp_path_factory, texts, separator, encoding):
    rows = [("id", "text", "label"), *((n, text, "sad") for n, text in enumerate(texts))]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    assert texts_of(save(path, as_csv(rows, delimiter=separator), encoding)) == texts
