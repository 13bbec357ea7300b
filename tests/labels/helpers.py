"""Workspaces to label in, and a real server over them."""

import threading
from contextlib import contextmanager

import pyarrow as pa

from weibo_mood.stages.labels.server import listen, page_server
from weibo_mood.warehouse.schemas import ARRIVING
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.warehouse.texts import add_crawled

MOODS = ["angry", "happy", "sad"]
FIRST_ID = 5_000_000_000_000_001


def crawl(workspace, *records):
    """Store records as a crawl would. Returns the number that were new."""
    rows = [{"dataset": "topic", "kind": "post", **record} for record in records]
    with Warehouse(workspace).transaction() as transaction:
        return add_crawled(transaction, pa.Table.from_pylist(rows, ARRIVING))


def add(workspace, texts, start=0, **fields):
    numbered = enumerate(texts, FIRST_ID + start)
    return crawl(workspace, *({"id": str(id), "text": text, **fields} for id, text in numbered))


def query(workspace, sql, *parameters):
    with Warehouse(workspace).connect() as connection:
        return connection.execute(sql, parameters).fetchall()


def by_people(workspace):
    """Every stored row, so that a doubled label shows."""
    return query(
        workspace,
        """SELECT text, label FROM stored.labels JOIN texts USING (text_id)
        WHERE origin = 'person' ORDER BY labelled_at, text""",
    )


@contextmanager
def serving(desk, port=0):
    with listen(port) as listener:
        server = page_server(desk)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
