"""What is still to fetch and what was fetched, in one SQLite file.

A reply's records enter the outbox in the same commit that moves the frontier past it, and leave it
only once the warehouse holds them. That drops repeats, so a kill loses and doubles nothing.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from weibo_mood.crawlers.records import Record
from weibo_mood.errors import WeiboMoodError
from weibo_mood.warehouse.crawled import store_crawled, warehouse_identity
from weibo_mood.workspace import Workspace

FORMAT_VERSION = 1

_TABLES = """
CREATE TABLE IF NOT EXISTS warehouse (identity TEXT);
-- A keyword, post or account, as crawled from one host into one data set.
CREATE TABLE IF NOT EXISTS sources (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, asked TEXT, since INT, until INT, planned_at INT);
-- The frontier. A task that failed at every try is parked until the next crawl.
CREATE TABLE IF NOT EXISTS tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source INT, kind TEXT, key TEXT, fields TEXT,
    parked INT DEFAULT 0, UNIQUE (source, kind, key));
CREATE TABLE IF NOT EXISTS seen (
    source INT, id TEXT, is_comment INT, PRIMARY KEY (source, id)) WITHOUT ROWID;
-- The comments under a post, or replies under a comment: how many Weibo shows, and how many it
-- showed beside the post and above the list when they were last read to the end.
CREATE TABLE IF NOT EXISTS threads (
    source INT, id TEXT, shown INT, read_shown INT, read_total INT,
    PRIMARY KEY (source, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS covered (
    source INT, since INT, until INT, planned_at INT, with_comments INT,
    PRIMARY KEY (source, since, planned_at, with_comments));
CREATE TABLE IF NOT EXISTS outbox (dataset TEXT, topic TEXT, records TEXT);
CREATE TABLE IF NOT EXISTS outbox_windows (
    source INT, dataset TEXT, since INT, until INT, problem TEXT);
"""
_PROGRESS_TABLES = ("warehouse", "sources", "tasks", "seen", "threads", "covered")


@contextmanager
def open_state(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """The caller holds the crawl lock."""
    path = workspace.crawl_state / "state.sqlite"
    with closing(sqlite3.connect(path)) as db:
        try:
            [version] = db.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise WeiboMoodError(
                f"{path} is damaged ({error}). Delete it: the warehouse keeps its records, and the "
                "next crawl starts over without doubling them."
            ) from None
        if version > FORMAT_VERSION:
            raise WeiboMoodError(
                f"{path} has format {version}, and this weibo-mood reads up to {FORMAT_VERSION}. "
                "Upgrade weibo-mood."
            )
        # The outbox holds authors' ids, so a deleted row is overwritten.
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            f"BEGIN; {_TABLES} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        )
        _bind(db, warehouse_identity(workspace))
        yield db


def deliver(db: sqlite3.Connection, workspace: Workspace) -> int:
    """Move the outbox into the warehouse. Returns the number of records that were new there."""
    rows = [
        (*record, dataset, topic)
        for dataset, topic, records in db.execute("SELECT * FROM outbox")
        for record in json.loads(records)
    ]
    windows = db.execute("SELECT dataset, since, until, problem FROM outbox_windows").fetchall()
    if not rows and not windows:
        return 0
    columns = dict(
        zip((*Record._fields, "dataset", "topic"), zip(*rows, strict=True), strict=False)
    )
    added = store_crawled(workspace, columns, windows)
    with db:
        db.execute("DELETE FROM outbox")
        db.execute("DELETE FROM outbox_windows")
    return added


def _bind(db: sqlite3.Connection, identity: str) -> None:
    """Progress made into another warehouse, say a deleted one, would skip what this one lacks."""
    if db.execute("SELECT identity FROM warehouse").fetchone() != (identity,):
        with db:
            for table in _PROGRESS_TABLES:
                db.execute(f"DELETE FROM {table}")
            db.execute("INSERT INTO warehouse VALUES (?)", [identity])
