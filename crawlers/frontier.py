"""Plans a job's tasks, and hands them out in turn, so that no one long thread uses up the limit."""

import json
import sqlite3
import time

from weibo_mood.crawlers.comments import Comments
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.posts import LongText, Post, Timeline
from weibo_mood.crawlers.search import Search
from weibo_mood.crawlers.source import Source
from weibo_mood.crawlers.spans import whole_hours
from weibo_mood.crawlers.summary import CrawlSummary
from weibo_mood.crawlers.task import Task
from weibo_mood.crawlers.times import MINUTE

_KINDS = {kind.__name__: kind for kind in (Search, Comments, LongText, Post, Timeline)}
# A resumed pass that began longer ago than this is followed by one for what is new since.
_STALE_AFTER = 10 * MINUTE


class Frontier:
    def __init__(self, db: sqlite3.Connection, job: Job, summary: CrawlSummary) -> None:
        self._db = db
        self._job = job
        self._asked = json.dumps([job.since, job.until, job.comments, job.refresh])
        self._last_taken = 0
        self._stale: list[Source] = []
        with db:
            sources = [Source(db, job, target, summary) for target in job.targets]
            self.sources = {source.id: source for source in sources}
            # The + keeps SQLite from sorting all of a source's tasks to find the first.
            self._ours = f"+source IN ({', '.join(map(str, self.sources))})"
            if not job.comments:
                self._ours += " AND kind <> 'Comments'"
            for source in sources:
                if source.asked != self._asked or not self._is_unfinished(source):
                    self._plan(source)
                elif time.time() - source.planned_at > _STALE_AFTER:
                    self._stale.append(source)
            db.execute(f"UPDATE tasks SET parked = 0 WHERE parked AND {self._ours}")

    def take(self) -> tuple[Task, Source] | None:
        """The next task. It stays in the frontier until its source finishes it."""
        row = self._db.execute(
            f"SELECT id, source, kind, fields FROM tasks WHERE id > ? AND {self._ours} "
            "ORDER BY id LIMIT 1",
            [self._last_taken],
        ).fetchone()
        if row is None:
            return None
        self._last_taken, source, kind, fields = row
        return _KINDS[kind](**json.loads(fields)), self.sources[source]

    def plan_what_is_new(self) -> bool:
        """Call when no task is left. Returns whether there may be more now."""
        stale, self._stale = self._stale, []
        with self._db:
            for source in stale:
                self._plan(source)
        return bool(stale)

    def has_tasks(self) -> bool:
        return any(self._is_unfinished(source) for source in self.sources.values())

    def report_unsearched(self) -> None:
        query = f"SELECT source, fields FROM tasks WHERE kind = 'Search' AND {self._ours}"
        with self._db:
            for source, fields in self._db.execute(query).fetchall():
                search = Search(**json.loads(fields))
                self.sources[source].searched(search.since, search.reached, "unfinished")

    def _is_unfinished(self, source: Source) -> bool:
        query = f"SELECT 1 FROM tasks WHERE source = ? AND NOT parked AND {self._ours}"
        return self._db.execute(query, [source.id]).fetchone() is not None

    def _plan(self, source: Source) -> None:
        # What an abandoned walk got through is covered, and its posts' comments stay queued.
        self._db.execute(
            "DELETE FROM tasks WHERE source = ? AND kind IN ('Search', 'Timeline')", [source.id]
        )
        spans = source.begin(self._asked, int(time.time()))
        if self._job.kind == "comments":
            source.add(Post(source.target))
        elif not spans:
            source.summary.note(
                f"These dates of {source.target} were crawled before. --refresh looks again."
            )
        elif self._job.kind == "user":
            source.add(Timeline(source.target, since=spans[0][0]))
        else:
            for since, until in reversed(whole_hours(spans)):
                source.add(Search(since, until, reached=until))
