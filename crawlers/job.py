"""What a crawl is asked to do. It reaches the crawling process as JSON on a pipe."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.crawlers.site import Site
from weibo_mood.crawlers.spans import Span
from weibo_mood.crawlers.times import DAY, given_time, hour_ceil
from weibo_mood.errors import InputError

Kind = Literal["search", "comments", "user", "check"]

_POLITE_DELAY = 10.0
_UNTHROTTLED_CONCURRENCY = 4


class Job(BaseModel):
    kind: Kind
    # Each keyword, post id or account id, with its data set.
    targets: dict[str, str]
    home: Path
    site: Site
    settings: CrawlSettings
    since: str | None = None
    until: str | None = None
    comments: bool = True
    refresh: bool = False
    save_replies: Path | None = None

    @property
    def delay(self) -> float:
        if self.settings.delay is not None:
            return self.settings.delay
        return 0 if self.site.is_local else _POLITE_DELAY

    @property
    def concurrency(self) -> int:
        return _UNTHROTTLED_CONCURRENCY if self.site.is_local and not self.delay else 1

    def span(self, now: int) -> Span:
        """The times asked for. An open end is the end of this hour."""
        until = hour_ceil(now + 1)
        if self.until:
            until = min(until, given_time(self.until, "--until", now))
        if self.since:
            since = max(0, given_time(self.since, "--since", now))
        else:
            since = 0 if self.kind == "user" else until - int(self.settings.search_days * DAY)
        if not 0 <= since < min(until, now):
            raise InputError(
                "There is no time to crawl: --since must be before --until, and in the past."
            )
        return since, until
