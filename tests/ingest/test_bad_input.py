import gzip
import json
import zipfile

import openpyxl
import pytest
from ingest.samples import TABLE, TEXTS, as_csv, query, save, save_workbook, texts_of

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import limits
from weibo_mood.stages.ingest.importer import import_files
from weibo_mood.stages.ingest.labelled import read_labelled
from weibo_mood.stages.ingest.options import ImportOptions, ReadOptions

GOOD_LINES = ("text\n" + "今天的天气真不错\n" * 50).encode()
BAD = {
    "empty.csv": ("", "is empty"),
    "blank.txt": ("\n \n", "is empty"),
    "empty.json": ("[]", "is empty"),
    "header.csv": ("text,label\n", "no rows"),
    "unnamed.csv": (
        "编号,日期,留言\n1,2,好\n",
        "columns are: 编号, 日期, 留言. Name one with --text-",
    ),
    "indexed.csv": ("标题\n,留言\n0,好\n1,差\n", "columns are: 留言. Name"),
    "not-a-header.csv": ("编号,种类,留言\n1,评论,好\n2,转发,差\n", "no text column"),
    "unnamed.txt": ("甲\t乙\t丙\n1\t2\t好\n", "no text column"),
    "unnamed.jsonl": ('{"留言": "好"}', "columns are: 留言"),
    "two-texts.csv": (
        "微博正文,评论内容\n甲,乙\n",
        "微博正文, 评论内容. Name one with --text-column",
    ),
    "same-name.csv": ("text,text\n甲,乙\n", "Rename"),
    "two-labels.csv": ("text,emotion,sentiment\n甲,1,2\n", "--label-column"),
    "open-quote.csv": ('text,label\n"一\n二",1\n"三,1\n四,1\n', "line 4 has a quotation mark"),
    "extra-cell.csv": ("text,label\n一,1\n二,三,1\n", "line 3 has 3 cells"),
    "broken-row.csv": ("id,label,text\n1,0,一\n二\n", "line 3 ends before its text"),
    "one-or-two.tsv": ('label\ttext\n1\t"一\n0\t二"\n', "line 2 opens a quotation mark"),
    "bad-byte.csv": (GOOD_LINES + b"\xff\n" + GOOD_LINES, "line 52 is not valid utf-8"),
    "cut.csv.gz": (gzip.compress(GOOD_LINES)[:-9], "cut short"),
    "cut.jsonl": ('{"text": "一"}\n{"text": "二', "line 2 is not valid JSON"),
    "comma.json": ('[\n{"text": "一"},\n]', "line 3 is not valid JSON"),
    "number.json": ('[{"text": "一"}, 7]', "record 2 is neither"),
    "list.jsonl": ('{"text": ["一"]}', "line 1: text holds a list"),
    "labels.jsonl": ('{"text": "一", "label": [1, 2]}', "line 1: label holds several"),
    "lists.json": ('{"a": [{"text": "一"}], "b": [{"text": "二"}]}', "a, b. Name one with --sheet"),
    "cut.xlsx": (b"PK\x03\x04" + bytes(50), "damaged"),
    "cut.xls": (b"\xd0\xcf\x11\xe0" + bytes(50), "damaged"),
    "cut.parquet": (b"PAR1" + bytes(50), "damaged"),
    "picture.png": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
    "cut.xml": ("<a>\n<weibo>", "line 2"),
    "other.xml": ("<a/>", "no <weibo>"),
    "entity.xml": ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    "days.csv": ("text,time\n一,03/04/2024\n", "line 2: 03/04/2024 may have its day or its month"),
    "ids.csv": (as_csv([TABLE[0], *(("一", n) for n in range(5000))]), "5,000 .* wrong column"),
    "long-label.csv": (f"text,label\n一,1\n二,{'长' * 65}\n", "line 3: label holds 65 characters"),
    "long-text.csv": (f"text\n一\n{'长' * 100_001}\n", "line 3 has a text of 100,001"),
    "long-line.txt": ("a" * 4_000_001, "line 1 is longer"),
    "wide.csv": ("text" + ",a" * 2000 + "\n一\n", "columns, and the limit is 2,000"),
    "wide.jsonl": (json.dumps({"text": "一"} | dict.fromkeys(range(2000))), "limit is 2,000"),
    "deep.jsonl": ('{"text": "一", "a": ' + "[" * 50 + "]" * 50 + "}", "nests deeper"),
    "deeper.json": ("[" * 100_000, "nests deeper"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause_and_nothing_is_written(tmp_path, workspace, name):
    content, message = BAD[name]
    files = [save(tmp_path / "good.csv", TABLE), save(tmp_path / name, content)]
    with pytest.raises(InputError, match=message) as raised:
        import_files(workspace, files)
    assert str(raised.value).startswith(name)
    assert not workspace.home.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ImportOptions(split="exam"), "train, dev, test or none"),
        (ImportOptions(dataset=" "), "--dataset is empty"),
        (ImportOptions(label_set="a/b c"), "Try --label-set a-b-c"),
        (ImportOptions(read=ReadOptions(text_column="正文")), "no column 正文.*text, label"),
        (ImportOptions(read=ReadOptions(label_column="y")), "no column y.*text, label"),
        (ImportOptions(read=ReadOptions(label_column="text")), "both text and label"),
        (ImportOptions(read=ReadOptions(encoding="klingon")), "no encoding called klingon"),
        (ImportOptions(read=ReadOptions(encoding="ascii")), "line 2 is not valid ascii"),
    ],
)
def test_bad_options(tmp_path, workspace, options, message):
    with pytest.raises(InputError, match=message):
        import_files(workspace, [save(tmp_path / "a.csv", TABLE)], options)
    assert query(workspace, "FROM texts") == []


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        texts_of(tmp_path / "a.csv")
    with pytest.raises(InputError, match="is a folder"):
        texts_of(tmp_path)


def test_several_sheets_with_texts_are_ambiguous(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", 三月=TABLE, 四月=TABLE)
    with pytest.raises(InputError, match=r"三月, 四月\. Name one with --sheet"):
        texts_of(path)
    with pytest.raises(InputError, match="no sheet 五月"):
        texts_of(path, sheet="五月")


def test_judging_needs_labels_that_no_model_gave(tmp_path):
    with pytest.raises(InputError, match="has no labels"):
        read_labelled(save(tmp_path / "a.csv", "text,label\n一,\n"), ReadOptions())
    path = save(tmp_path / "b.csv", "text,mood,confidence,p_sad\n一,sad,1,1\n")
    with pytest.raises(InputError, match="a model's answers"):
        read_labelled(path, ReadOptions())


def test_what_is_just_within_the_limits_is_read(tmp_path):
    text = "长" * limits.TEXT_CHARACTERS
    rows = [["text", *range(limits.COLUMNS - 1)], [text]]
    assert texts_of(save(tmp_path / "a.csv", rows)) == [text]
    deep = '{"text": "一", "a": ' + "[" * 49 + "]" * 49 + ', "b": []}'
    assert texts_of(save(tmp_path / "a.jsonl", deep)) == ["一"]


def test_files_that_unpack_without_end_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKING_ALLOWANCE_BYTES", 2 << 20)
    with pytest.raises(InputError, match="unpacks to more"):
        texts_of(save(tmp_path / "a.txt.gz", gzip.compress((b"a" * 999 + b"\n") * 4000)))
    path = save_workbook(tmp_path / "a.xlsx", data=TABLE)
    assert texts_of(path) == TEXTS
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(4 << 20))
    with pytest.raises(InputError, match="unpacks to more"):
        texts_of(path)


def test_a_document_too_big_to_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    content = json.dumps(TEXTS * 20).encode()
    for name, stored in {"a.json": content, "a.json.gz": gzip.compress(content)}.items():
        with pytest.raises(InputError, match="Save it as CSV, JSON Lines"):
            texts_of(save(tmp_path / name, stored))


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "text", "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray"):
        texts_of(tmp_path / "a.xlsx")
