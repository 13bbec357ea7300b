"""One keyword, post or account being crawled, and all that is remembered about it."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.records import Record
from weibo_mood.crawlers.spans import Span, subtract
from weibo_mood.crawlers.summary import CrawlSummary, tally
from weibo_mood.crawlers.times import DAY, HOUR, shown

if TYPE_CHECKING:
    from weibo_mood.crawlers.task import Task

# How long Weibo's search may take to list a new post.
_INDEX_LAG = HOUR


class LimitReached(Exception):
    """Part of a reply was kept. Its task stays, so the next crawl takes the rest."""


class Thread(NamedTuple):
    read_shown: int | None = None
    read_total: int | None = None


class Source:
    """Its changes count once the caller commits."""

    def __init__(self, db: sqlite3.Connection, job: Job, target: str, summary: CrawlSummary):
        self.job = job
        self.target = target
        self.summary = summary
        self._db = db
        self._dataset = job.targets[target]
        name = json.dumps([job.site.host, job.kind, target, self._dataset])
        db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", [name])
        self.id, self.asked, self.since, self.until, self.planned_at = db.execute(
            "SELECT id, asked, since, until, planned_at FROM sources WHERE name = ?", [name]
        ).fetchone()

    def begin(self, asked: str, now: int) -> list[Span]:
        """Start a new pass over the times asked for. Returns those that need a look."""
        self.asked, self.planned_at = asked, now
        self.since, self.until = self.job.span(now)
        self._run(
            "UPDATE sources SET asked = ?2, since = ?3, until = ?4, planned_at = ?5 WHERE id = ?1",
            *(asked, self.since, self.until, now),
        )
        recent = int(self.job.settings.recent_days * DAY) if self.job.comments else 0
        settled = self._run(
            "SELECT since, min(until, planned_at - ?2) FROM covered "
            "WHERE source = ?1 AND with_comments >= ?3",
            *(max(recent, _INDEX_LAG), self.job.comments),
        )
        return subtract((self.since, self.until), [] if self.job.refresh else settled)

    def add(self, task: "Task") -> None:
        """Queue a task, unless one with its key is waiting."""
        self._run(
            "INSERT OR IGNORE INTO tasks (source, kind, key, fields) VALUES (?, ?, ?, ?)",
            *(type(task).__name__, task.key, json.dumps(vars(task))),
        )

    def finish(self, task: "Task", then: "Task | None" = None) -> None:
        where = "source = ? AND kind = ? AND key = ?"
        self._run(f"DELETE FROM tasks WHERE {where}", type(task).__name__, task.key)
        if then:
            self.add(then)

    def park(self, task: "Task") -> None:
        where = "source = ? AND kind = ? AND key = ?"
        self._run(f"UPDATE tasks SET parked = 1 WHERE {where}", type(task).__name__, task.key)

    def known(self, records: Iterable[Record]) -> set[str]:
        ids = json.dumps([record.id for record in records])
        query = "SELECT id FROM seen WHERE source = ? AND id IN (SELECT value FROM json_each(?))"
        return {known for (known,) in self._run(query, ids)}

    def keep(self, records: Sequence[Record]) -> set[str]:
        """Send the new records to the outbox, and return their ids."""
        known = self.known(records)
        fresh = list({r.id: r for r in records if r.id not in known}.values())
        self.drop("already collected", len(records) - len(fresh))
        kept = fresh[: self.job.settings.limit - sum(self.summary.collected.values())]
        if not self.job.settings.names:
            kept = [Record(*record[:-1], None) for record in kept]
        if kept:
            topic = self.target if self.job.kind == "search" else None
            self._db.execute(
                "INSERT INTO outbox VALUES (?, ?, ?)",
                (self._dataset, topic, json.dumps(kept, ensure_ascii=False)),
            )
            self._db.executemany(
                "INSERT INTO seen VALUES (?, ?, ?)",
                [(self.id, r.id, r.kind in ("comment", "reply")) for r in kept],
            )
        for record in kept:
            tally(self.summary.collected, record.kind)
            self.summary.partial_texts += record.partial
        if len(kept) < len(fresh):
            raise LimitReached
        return {record.id for record in kept}

    def drop(self, reason: str, amount: int = 1) -> None:
        tally(self.summary.dropped, reason, amount)

    def thread(self, under: str) -> Thread:
        query = "SELECT read_shown, read_total FROM threads WHERE source = ? AND id = ?"
        return Thread(*self._run(query, under).fetchone() or ())

    def thread_shows(self, post: str, comments: int) -> None:
        self._run(
            "INSERT INTO threads (source, id, shown) VALUES (?1, ?2, ?3) "
            "ON CONFLICT (source, id) DO UPDATE SET shown = ?3",
            *(post, comments),
        )

    def thread_read(self, under: str, shown: int | None, total: int | None) -> None:
        self._run(
            "INSERT INTO threads (source, id, read_shown, read_total) VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (source, id) DO UPDATE SET read_shown = ?3, read_total = ?4",
            *(under, shown, total),
        )

    def comment_counts(self) -> tuple[int, int]:
        """Fetched, and shown by Weibo."""
        return self._run(
            "SELECT (SELECT count(*) FROM seen WHERE source = ?1 AND is_comment), "
            "(SELECT coalesce(sum(shown), 0) FROM threads WHERE source = ?1)"
        ).fetchone()

    def cover(self, since: int, until: int) -> None:
        """Note that these times need no second look, once they are no longer recent."""
        since, until = self._clipped(since, until)
        values = (since, until, self.planned_at, self.job.comments)
        joined = (
            "UPDATE OR REPLACE covered SET since = ?2 "
            "WHERE source = ?1 AND since = ?3 AND planned_at = ?4 AND with_comments = ?5"
        )
        if since < until and not self._run(joined, *values).rowcount:
            self._run("INSERT OR REPLACE INTO covered VALUES (?, ?, ?, ?, ?)", *values)

    def searched(self, since: int, until: int, problem: str | None = None) -> None:
        """Tell the warehouse, and for a problem the user, how a search of these times went."""
        since, until = self._clipped(since, until)
        if since >= until:
            return
        spans = [(since, until)]
        if problem:
            gap = {"since": shown(since), "until": shown(until), "problem": problem}
            self.summary.gaps.append({"keyword": self.target, **gap})
            # What an earlier crawl got is no gap in the data.
            earlier = self._run("SELECT since, until FROM covered WHERE source = ?")
            spans = subtract((since, until), earlier)
        joined = (
            "UPDATE outbox_windows SET since = ?2 "
            "WHERE source = ?1 AND since = ?3 AND problem IS ?4"
        )
        for span in spans:
            if not self._run(joined, *span, problem).rowcount:
                insert = "INSERT INTO outbox_windows VALUES (?, ?, ?, ?, ?)"
                self._run(insert, self._dataset, *span, problem)

    def _clipped(self, since: int, until: int) -> Span:
        return max(since, self.since), min(until, self.until, self.planned_at)

    def _run(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self._db.execute(statement, (self.id, *values))
