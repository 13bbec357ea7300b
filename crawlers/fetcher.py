"""Requests through Scrapy's downloader, with robots.txt, the cookie and retries that back off."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from protego import Protego
from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest

from weibo_mood.crawlers.cookie import values_of
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.refusals import Reply, check
from weibo_mood.crawlers.saved_replies import SavedReplies
from weibo_mood.crawlers.site import origin_of
from weibo_mood.crawlers.summary import CrawlSummary, tally
from weibo_mood.crawlers.trouble import Failed, Stop
from weibo_mood.progress import log

T = TypeVar("T")

_ROBOTS_NAME = "weibo-mood"
_SHORTEST_BACKOFF, _LONGEST_BACKOFF = 0.02, 600
_PAUSE_WORTH_A_LINE = 5


def scrapy_settings(job: Job) -> dict[str, Any]:
    # The jitter is relative, so this makes the shortest pause the one asked for.
    jitter = 0.2
    delay = job.delay / (1 - jitter)
    return {
        "AUTOTHROTTLE_ENABLED": delay > 0,
        "AUTOTHROTTLE_START_DELAY": delay,
        "AUTOTHROTTLE_MAX_DELAY": max(60, delay),
        "DOWNLOAD_DELAY": delay,
        "DOWNLOAD_DELAY_JITTER": jitter,
        "CONCURRENT_REQUESTS_PER_DOMAIN": job.concurrency,
        "DOWNLOAD_TIMEOUT": job.settings.timeout,
        "DOWNLOAD_MAXSIZE": job.settings.max_reply_mb << 20,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,  # No more replies are held than there are requests out.
        # Left out: redirects, which could carry the cookie off; the cookie jar, which drops our
        # header; and retries and robots.txt, which are too lenient and are done here.
        "DOWNLOADER_MIDDLEWARES_BASE": {
            "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
            "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
            "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
        },
        "HTTPPROXY_ENABLED": not job.site.is_local,
        # Among those left out are the telnet console and remote control.
        "EXTENSIONS_BASE": {"scrapy.extensions.throttle.AutoThrottle": 0},
        "LOG_ENABLED": False,
        "LOG_INSTALL_ROOT_HANDLER": False,
    }


class Fetcher:
    def __init__(
        self, engine: ExecutionEngine, job: Job, cookie: str | None, summary: CrawlSummary
    ) -> None:
        self._engine = engine
        self._job = job
        self._summary = summary
        self._saved = SavedReplies(job.save_replies, cookie) if job.save_replies else None
        self._robots: dict[str, Protego] = {}
        self._reading_robots = asyncio.Lock()
        self._turn = asyncio.Lock()
        self._headers = {
            "User-Agent": job.settings.user_agent,
            "Accept": "application/json, text/html, */*",
            "Accept-Language": "zh-CN,zh",
            "Referer": f"{job.site.base_url or 'https://weibo.com'}/",
        }
        if cookie:
            self._headers["Cookie"] = cookie
        if token := values_of(cookie).get("XSRF-TOKEN"):
            self._headers["X-XSRF-TOKEN"] = token

    async def fetch(self, url: str, read: Callable[[bytes], T]) -> T:
        """What `read` makes of the body. If it raises Failed, the request is tried again too."""

        def judge(reply: Reply) -> T:
            check(reply)
            return read(reply.body)

        return await self._with_retries(url, judge, await self._permitted_pause(url))

    async def _with_retries(self, url: str, judge: Callable[[Reply], T], pause: float = 0) -> T:
        failures: Counter[int | None] = Counter()
        while True:
            async with self._turn:
                if pause:
                    await asyncio.sleep(pause)
            try:
                return judge(await self._download(url))
            except Failed as failure:
                failures[failure.retries] += 1
                allowed = self._job.settings.retries if failure.retries is None else failure.retries
                if failures[failure.retries] > allowed:
                    if failure.reason == "HTTP 429":
                        raise Stop("rate limit", failure.reason) from None
                    raise
                tally(self._summary.retried, failure.reason)
                await self._back_off(failure, failures.total())

    async def _back_off(self, failure: Failed, failures: int) -> None:
        seconds = max(self._job.delay, _SHORTEST_BACKOFF) * 2 ** (failures - 1)
        seconds = max(min(seconds * random.uniform(1, 1.5), _LONGEST_BACKOFF), failure.wait)
        if seconds >= _PAUSE_WORTH_A_LINE:
            log.info("%s. Trying again in %.0f s.", failure.reason, seconds)
        if failure.wait:  # The server asked for this pause, so every request waits.
            async with self._turn:
                await asyncio.sleep(seconds)
        else:
            await asyncio.sleep(seconds)

    async def _download(self, url: str) -> Reply:
        self._summary.requests += 1
        # One slot for all hosts: the pause is between any two requests.
        request = Request(url, headers=self._headers, meta={"download_slot": "weibo"})
        try:
            response = await self._engine.download_async(request)
        except (DownloadCancelledError, IgnoreRequest):
            raise Failed("reply too large", retries=0) from None
        except Exception as error:
            if "certificate" in str(error).lower():
                raise Stop("certificate", origin_of(url)) from None
            raise Failed(f"no reply: {type(error).__name__}") from None
        location, retry_after = (
            (response.headers.get(name) or b"").decode("latin-1")
            for name in ("Location", "Retry-After")
        )
        reply = Reply(response.status, response.body, location, retry_after)
        if self._saved:
            self._saved.save(url, reply)
        return reply

    async def _permitted_pause(self, url: str) -> float:
        """Stop unless robots.txt allows the URL. Returns its Crawl-delay, if longer than ours."""
        if not self._job.settings.obey_robots:
            return 0
        origin = origin_of(url)
        async with self._reading_robots:
            rules = self._robots.get(origin)
            if rules is None:
                rules = self._robots[origin] = await self._read_robots(f"{origin}/robots.txt")
        if not rules.can_fetch(url, _ROBOTS_NAME):
            raise Stop("robots", f"{origin}/robots.txt disallows it")
        asked = rules.crawl_delay(_ROBOTS_NAME) or 0
        return asked if asked > self._job.delay else 0

    async def _read_robots(self, url: str) -> Protego:
        def judge(reply: Reply) -> Protego:
            if reply.status in (404, 410):  # There are no rules (RFC 9309).
                return Protego.parse("")
            text = reply.body.decode("utf-8-sig", errors="replace")
            try:
                check(reply)
            except Stop as refusal:
                if refusal.cause in ("rate limit", "blocked", "captcha"):
                    raise
                raise Stop(
                    "robots",
                    f"{url} leads to a login or other page, which is not permission; the cookie "
                    "may also have expired",
                ) from None
            if text.lstrip().startswith(("<", "{")):
                raise Stop("robots", f"{url} is a web page, which is not permission")
            return Protego.parse(text)

        try:
            return await self._with_retries(url, judge)
        except Failed as failure:
            raise Stop("unavailable", f"{url}: {failure.reason}") from None
