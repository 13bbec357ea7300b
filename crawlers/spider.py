"""The crawling process. Scrapy's reactor can't restart, so each crawl has a process of its own.

It reads the job and the cookie from stdin, and writes one JSON object a line to stdout. When stdin
closes, because the caller was interrupted or killed, it stores what it has and ends.
"""

import asyncio
import json
import logging
import os
import signal
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from weibo_mood.crawlers.check import check
from weibo_mood.crawlers.collect import collect
from weibo_mood.crawlers.cookie import without_cookie
from weibo_mood.crawlers.fetcher import Fetcher, scrapy_settings
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.summary import CrawlSummary
from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log


class WeiboSpider(scrapy.Spider):
    """Takes its requests from the stored frontier: Scrapy's own queue does not survive a kill."""

    name = "weibo"
    job: Job
    cookie: str | None
    pipe: int

    async def start(self) -> AsyncIterator[Any]:
        is_check = self.job.kind == "check"
        datasets = [] if is_check else list(dict.fromkeys(self.job.targets.values()))
        summary, started = CrawlSummary(datasets), time.monotonic()
        log.addHandler(_ToCaller(self))
        try:
            fetcher = Fetcher(self.crawler.engine, self.job, self.cookie, summary)
            work = asyncio.create_task(
                check(self.job, fetcher, summary)
                if is_check
                else collect(self.job, fetcher, summary, lambda n: self.tell(advance=n))
            )
            threading.Thread(target=_cancel_when_left, args=[self.pipe, work], daemon=True).start()
            await work
        except asyncio.CancelledError:
            summary.stopped_by, summary.error = "interrupted", "The crawl was interrupted."
        except (WeiboMoodError, OSError, sqlite3.OperationalError) as error:
            summary.stopped_by, summary.error = getattr(error, "cause", "error"), str(error)
        except Exception:
            summary.stopped_by, summary.error = "error", traceback.format_exc()
        summary.seconds = round(time.monotonic() - started, 2)
        self.tell(summary=asdict(summary))
        # A request may still be waiting out its pause, and must not be sent.
        await self.crawler.engine.close_spider_async(mode="fast")
        return
        yield  # Scrapy wants a generator.

    def tell(self, **message: Any) -> None:
        with suppress(OSError):  # The caller may be gone.
            print(without_cookie(json.dumps(message), self.cookie), flush=True)


class _ToCaller(logging.Handler):
    def __init__(self, spider: WeiboSpider) -> None:
        super().__init__()
        self._spider = spider

    def emit(self, record: logging.LogRecord) -> None:
        self._spider.tell(log=record.getMessage())


def _cancel_when_left(pipe: int, work: asyncio.Task[None]) -> None:
    os.read(pipe, 1)
    with suppress(RuntimeError):  # The loop has ended, and the work with it.
        work.get_loop().call_soon_threadsafe(work.cancel)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller handles Ctrl-C.
    order = json.loads(sys.stdin.readline())
    job = Job.model_validate(order["job"])
    # On Windows, loading a library hangs while another thread waits on the real stdin.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    logging.getLogger().addHandler(logging.NullHandler())
    log.setLevel(logging.INFO)
    process = AsyncCrawlerProcess(scrapy_settings(job))
    process.crawl(WeiboSpider, job=job, cookie=order["cookie"], pipe=pipe)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()
