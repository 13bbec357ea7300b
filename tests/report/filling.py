"""Puts rows, labels and crawl windows into a test's warehouse."""

from datetime import UTC, datetime

import pyarrow as pa

from weibo_mood.warehouse.schemas import ARRIVING, TABLES
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.warehouse.texts import add_crawled


def store(workspace, rows):
    """A row is a text, or a dict of ARRIVING's columns."""
    filled = [
        {"id": str(number), "dataset": "topic", "kind": "post"}
        | ({"text": row} if isinstance(row, str) else row)
        for number, row in enumerate(rows)
    ]
    with Warehouse(workspace).transaction() as transaction:
        add_crawled(transaction, pa.Table.from_pylist(filled, ARRIVING))


def label(workspace, rows, label_set="moods", origin="person", where="true"):
    """Give the stored rows that pass `where` their `mood` as a label."""
    with Warehouse(workspace).transaction() as transaction:
        given = pa.Table.from_pylist([{"id": row["id"], "label": row["mood"]} for row in rows])
        transaction.connection.register("given", given)
        transaction.append(
            "labels",
            f"SELECT text_id, label, '{label_set}' AS label_set, '{origin}' AS origin, "
            f"'test' AS source, now() AS labelled_at FROM texts JOIN given USING (id) "
            f"WHERE {where}",
        )


def record_windows(workspace, dataset, windows):
    """Each window is (since, until, problem), in the order searched."""
    rows = [
        {"dataset": dataset, "since": since, "until": until, "problem": problem}
        | {"recorded_at": datetime.fromtimestamp(number, UTC)}
        for number, (since, until, problem) in enumerate(windows)
    ]
    with Warehouse(workspace).transaction() as transaction:
        transaction.append_rows("windows", pa.Table.from_pylist(rows, TABLES["windows"]))
