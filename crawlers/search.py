"""Walks a search from its newest post to its oldest, past the cap on pages.

Halving a capped window throws away each probe. So the walk keeps going down, and on crossing into
an earlier hour splits off the rest as a new window, which repeats less than one page.
"""

import time
from dataclasses import dataclass, replace

from weibo_mood.crawlers.posts import take_posts
from weibo_mood.crawlers.search_page import RELOADS, SearchPage, read_search_page
from weibo_mood.crawlers.source import Source
from weibo_mood.crawlers.summary import tally
from weibo_mood.crawlers.task import Task
from weibo_mood.crawlers.times import HOUR, MINUTE, hour_ceil, shown
from weibo_mood.crawlers.trouble import Failed, Stop

MOST_PAGES = 50
# A capped search may show a few pages fewer than the cap.
_MAYBE_CAPPED = 46
# Splitting no sooner than this keeps the repeated page a small share of the walk.
_PAGES_BEFORE_A_SPLIT = 15
_NO_RESULT = "no result"


@dataclass
class Search(Task):
    since: int
    until: int
    # Posts from this time on are accounted for.
    reached: int
    page: int = 1
    pages: int = 1
    # A post was seen in this window, so "no result" is false.
    has_posts: bool = False
    # Why the pages since `reached` could not be had.
    gap: str | None = None

    @property
    def key(self) -> str:
        return str(self.since)

    def url(self, source: Source) -> str:
        return source.job.site.search(source.target, (self.since, self.until), self.page)

    def read(self, body: bytes, source: Source) -> None:
        page = read_search_page(body, int(time.time()), (self.since, self.until))
        source.drop("recommended", page.recommended)
        if page.no_result:
            is_false = self.has_posts or self.page > 1
            raise Failed("false empty page" if is_false else _NO_RESULT, retries=RELOADS)
        # Weibo's window takes in its last minute too.
        since, until = max(self.since, source.since), min(self.until + MINUTE, source.until)
        posts = [post for post in page.posts if since <= post.time < until]
        take_posts(posts, source)
        source.drop("outside the dates", len(page.posts) - len(posts))
        source.drop("unreadable card", page.unreadable)
        self._go_on_from(page, source)

    def give_up(self, failure: Failed, source: Source) -> None:
        if failure.reason == _NO_RESULT:
            # Not noted as covered: even three empty pages may be false, and asking is cheap.
            source.searched(self.since, self.reached)
            source.summary.note(
                f"Weibo found no results for {source.target} from {shown(self.since)} "
                f"to {shown(self.until)}."
            )
            source.finish(self)
            return
        tally(source.summary.failed, failure.reason)
        failed = replace(self, gap=failure.reason)
        source.finish(self, then=failed._following(source, crossed_hour=False))

    def _go_on_from(self, page: SearchPage, source: Source) -> None:
        pages = max(self.pages, page.pages, self.page + page.has_next)
        walk = replace(self, pages=min(pages, MOST_PAGES))
        times = sorted(p.time for p in page.posts if self.since <= p.time < self.until)
        if times:
            if walk.gap:
                walk._account_for(min(times[-1], walk.reached - 1), source)
            # The second oldest, lest one stray post make the walk skip all above it.
            walk._account_for(times[min(1, len(times) - 1)] + 1, source)
        elif self.page == MOST_PAGES:
            raise Stop("layout", "the search ignores its time window")
        crossed_hour = hour_ceil(walk.reached) < hour_ceil(self.reached)
        source.finish(self, then=walk._following(source, crossed_hour))

    def _following(self, source: Source, crossed_hour: bool) -> "Search | None":
        is_last = self.page >= self.pages
        if self.pages >= _MAYBE_CAPPED:
            hour = hour_ceil(self.reached)
            # New posts push the pages of a window that is still open, so leave it early.
            is_ripe = self.page >= _PAGES_BEFORE_A_SPLIT or self.until > source.planned_at
            if hour < self.until and (is_last or (crossed_hour and is_ripe)):
                return replace(self, until=hour, page=1, pages=1, has_posts=True)
            if is_last:
                hour = self.until - HOUR
                capped = "capped" if self.pages == MOST_PAGES else None
                self._account_for(hour, source, capped)
                return Search(self.since, hour, reached=hour) if self.since < hour else None
        if is_last:
            self._account_for(self.since, source)
            return None
        return replace(self, page=self.page + 1)

    def _account_for(self, moment: int, source: Source, problem: str | None = None) -> None:
        """Record how the times from `moment` up to `reached` went."""
        if moment < self.reached:
            source.searched(moment, self.reached, self.gap or problem)
            if not self.gap:  # Unlike a gap, a capped hour would come out the same next time.
                source.cover(moment, self.reached)
            self.reached = moment
        self.gap = None
