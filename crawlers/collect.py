"""Runs a job's tasks until none is left, the limit is reached or Weibo refuses."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from filelock import FileLock, Timeout

from weibo_mood.crawlers.fetcher import Fetcher
from weibo_mood.crawlers.frontier import Frontier
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.posts import Post, Timeline
from weibo_mood.crawlers.source import LimitReached, Source
from weibo_mood.crawlers.state import deliver, open_state
from weibo_mood.crawlers.summary import CrawlSummary
from weibo_mood.crawlers.task import Task
from weibo_mood.crawlers.trouble import Failed, Missing, Stop
from weibo_mood.progress import log
from weibo_mood.workspace import Workspace

_SECONDS_BETWEEN_DELIVERIES = 2
_MOST_UNDELIVERED = 20_000
_MOST_FAILURES_IN_A_ROW = 5


async def collect(
    job: Job, fetcher: Fetcher, summary: CrawlSummary, advance: Callable[[int], object]
) -> None:
    workspace = Workspace(job.home)
    async with _only_crawl(workspace):
        with open_state(workspace) as db:
            await _Collector(db, job, fetcher, summary, advance).run()


@asynccontextmanager
async def _only_crawl(workspace: Workspace) -> AsyncIterator[None]:
    """Crawls take turns, which keeps both the state whole and the pace polite."""
    workspace.crawl_state.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workspace.crawl_state / "crawl.lock")
    waiting = False
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not waiting:
                log.info("Another crawl is running in this workspace. Waiting for it to end.")
            waiting = True
            await asyncio.sleep(0.2)
    try:
        yield
    finally:
        lock.release()


class _Collector:
    def __init__(
        self,
        db: sqlite3.Connection,
        job: Job,
        fetcher: Fetcher,
        summary: CrawlSummary,
        advance: Callable[[int], object],
    ) -> None:
        self._db = db
        self._job = job
        self._fetcher = fetcher
        self._summary = summary
        self._advance = advance
        self._delivered = 0
        self._read = self._missing = self._failures_in_a_row = 0
        self._deliver()  # What a killed crawl left behind.
        self._frontier = Frontier(db, job, summary)

    async def run(self) -> None:
        summary = self._summary
        try:
            await self._drain()
            if self._has_room() and self._frontier.plan_what_is_new():
                await self._drain()
            summary.limit_reached = not self._has_room() and self._frontier.has_tasks()
        finally:
            self._frontier.report_unsearched()
            self._deliver()
            for source in self._frontier.sources.values():
                fetched, shown = source.comment_counts()
                summary.comments_fetched += fetched
                summary.comments_shown += shown
        if summary.failed:
            raise self._stop_for(", ".join(summary.failed), "gaps")
        if self._missing == len(self._job.targets):
            raise Stop("missing", ", ".join(self._job.targets))

    async def _drain(self) -> None:
        running: set[asyncio.Task[None]] = set()
        try:
            while self._has_room():
                while len(running) < self._job.concurrency and (taken := self._frontier.take()):
                    running.add(asyncio.create_task(self._perform(*taken)))
                if not running:
                    return
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for finished in done:
                    finished.result()
                running -= done
                is_due = time.monotonic() - self._delivered_at >= _SECONDS_BETWEEN_DELIVERIES
                if is_due or self._collected() - self._delivered >= _MOST_UNDELIVERED:
                    self._deliver()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _perform(self, task: Task, source: Source) -> None:
        def read(body: bytes) -> None:
            with self._db, suppress(LimitReached):
                task.read(body, source)

        try:
            await self._fetcher.fetch(task.url(source), read)
        except Failed as failure:
            before = sum(self._summary.failed.values())
            with self._db, suppress(LimitReached):
                task.give_up(failure, source)
            self._missing += isinstance(failure, Missing) and isinstance(task, Post | Timeline)
            self._failures_in_a_row += sum(self._summary.failed.values()) - before
            if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                raise self._stop_for(failure.reason, "unavailable") from None
        else:
            self._read += 1
            self._failures_in_a_row = 0

    def _stop_for(self, reasons: str, otherwise: str) -> Stop:
        if "throttled" in reasons and not self._read:
            return Stop("blank", reasons)
        return Stop("layout" if "HTTP 404" in reasons else otherwise, reasons)

    def _deliver(self) -> None:
        self._summary.records += deliver(self._db, Workspace(self._job.home))
        self._advance(self._collected() - self._delivered)
        self._delivered, self._delivered_at = self._collected(), time.monotonic()

    def _collected(self) -> int:
        return sum(self._summary.collected.values())

    def _has_room(self) -> bool:
        return self._collected() < self._job.settings.limit
