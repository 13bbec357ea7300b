import json
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import store_texts

from weibo_mood.errors import WeiboMoodError
from weibo_mood.keys import digest, text_key
from weibo_mood.warehouse.query import VIEWS
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


def count(workspace):
    with Warehouse(workspace).connect() as connection:
        return connection.sql("SELECT count(*), count(DISTINCT text) FROM texts").fetchall()[0]


@pytest.mark.parametrize("view", VIEWS)
def test_an_empty_workspace_has_every_view_and_stays_empty(cli, workspace, view):
    assert cli("sql", f"FROM {view}", "--json").json == []
    assert not workspace.home.exists()


def test_the_key_is_frozen():
    assert text_key("今天真开心") == 8284707183986609881
    assert text_key("ＯＫ 好\u200b http://t.cn/a1") == text_key("ok好") != text_key("ok好！")


@given(st.text("，！：？（）…～；\xa0\u3000好Ａe\u0301\u0338"))
def test_the_keys_short_cuts_change_no_key(text):
    assert text_key(text) == digest("".join(unicodedata.normalize("NFKC", text).lower().split()))


def test_a_failed_transaction_leaves_nothing(workspace):
    store_texts(workspace, ["一", "二"])
    before = set(workspace.warehouse.rglob("*"))
    with pytest.raises(ZeroDivisionError), Warehouse(workspace).transaction() as transaction:
        transaction.delete("texts", "text = '一'")
        raise ZeroDivisionError
    assert count(workspace) == (2, 2)
    assert set(workspace.warehouse.rglob("*")) == before


def test_compaction_keeps_every_row_and_every_open_snapshot(workspace):
    store_texts(workspace, ["早"])
    with Warehouse(workspace).connect() as early:
        with ThreadPoolExecutor(3) as writers:
            list(writers.map(lambda n: store_texts(workspace, [f"第{n}条"]), range(20)))
        assert early.sql("SELECT text FROM texts").fetchall() == [("早",)]
    assert count(workspace) == (21, 21)
    assert len(Warehouse(workspace).manifest().files["texts"]) < 16


def test_a_killed_writer_leaves_whole_transactions(workspace):
    code = """
import itertools, sys, samples
from weibo_mood.workspace import Workspace
for n in itertools.count():
    samples.store_texts(Workspace.at(sys.argv[1]), [f"{n}-{row}" for row in range(100)])
    print(flush=True)
"""
    command = [sys.executable, "-c", code, workspace.home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]) as writer:
        for _ in range(15):  # The next one compacts.
            writer.stdout.readline()
        writer.kill()
    assert store_texts(workspace, ["之后"]) == 1
    rows, distinct = count(workspace)
    assert rows == distinct and rows >= 1501 and rows % 100 == 1


def test_odd_characters_in_the_workspaces_path(tmp_path):
    workspace = Workspace.at(tmp_path / "数据 [1] it's dataset=x")
    store_texts(workspace, ["一"])
    with Warehouse(workspace).connect() as connection:
        assert connection.sql("SELECT dataset, text FROM texts").fetchall() == [("topic", "一")]


def test_a_later_format_or_a_lost_manifest_is_refused_not_overwritten(workspace):
    store_texts(workspace, ["一"])
    manifest = workspace.warehouse / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(WeiboMoodError, match="Upgrade"):
        store_texts(workspace, ["二"])
    manifest.unlink()
    with pytest.raises(WeiboMoodError, match="backup"):
        store_texts(workspace, ["二"])


@pytest.mark.parametrize(
    "query", ["DELETE FROM texts", "COPY texts TO 'x.csv'", "FROM nowhere", ""]
)
def test_sql_only_reads_and_explains_its_errors(cli, query):
    done = cli("sql", query)
    assert done.status == 2 and "Traceback" not in done.err


def test_sql_pivots_uses_beijing_days_and_guards_its_csv(cli, workspace):
    store_texts(workspace, ["=1+1"])
    assert cli("sql", "PIVOT texts ON kind USING count(*) GROUP BY dataset", "--json").json == [
        {"dataset": "topic", "comment": 1}
    ]
    query = "SELECT (TIMESTAMPTZ '2026-01-01 20:00:00Z')::DATE AS day, text FROM texts"
    assert cli("sql", query, "--format", "csv").out.split() == ["day,text", "2026-01-02,'=1+1"]
