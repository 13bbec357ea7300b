"""Takes in posts from any route, and fetches single posts, long texts and timelines."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from weibo_mood.crawlers.ajax import read_long_text, read_post, read_timeline
from weibo_mood.crawlers.comments import follow_comments
from weibo_mood.crawlers.records import Record
from weibo_mood.crawlers.source import Source
from weibo_mood.crawlers.task import Task
from weibo_mood.crawlers.trouble import Failed, Missing
from weibo_mood.weibo_ids import bid_of

_MOST_BARREN_PAGES = 3
# Tells the pages that this process fetched from those of an earlier crawl.
_THIS_RUN = os.urandom(8).hex()


def take_posts(posts: Sequence[Record], source: Source) -> None:
    """Keep the whole ones, and queue the long texts and the comments."""
    known = source.known(posts)
    cut = [post for post in posts if post.partial and post.id not in known]
    source.keep([post for post in posts if post not in cut])
    source.drop("reposted original", sum(post.kind == "repost" for post in posts))
    for post in cut:
        source.add(LongText(post if source.job.settings.names else post._replace(author_name=None)))
    if source.job.comments:
        for post in posts:
            follow_comments(post, source)


@dataclass
class LongText(Task):
    cut_post: Sequence[Any]

    @property
    def key(self) -> str:
        return Record(*self.cut_post).id

    def url(self, source: Source) -> str:
        return source.job.site.ajax("longtext", id=bid_of(self.key))

    def read(self, body: bytes, source: Source) -> None:
        post, text = Record(*self.cut_post), read_long_text(body)
        source.keep([post._replace(text=text, partial=False) if text else post])
        source.finish(self)

    def give_up(self, failure: Failed, source: Source) -> None:
        source.keep([Record(*self.cut_post)])
        source.finish(self)


@dataclass
class Post(Task):
    id: str

    @property
    def key(self) -> str:
        return self.id

    def url(self, source: Source) -> str:
        return source.job.site.ajax("show", id=self.id)

    def read(self, body: bytes, source: Source) -> None:
        post = read_post(body)
        if post is None:
            raise Missing("not public")
        take_posts([post], source)
        source.finish(self)


@dataclass
class Timeline(Task):
    user: str
    # The walk ends at the first page that reaches back past this time.
    since: int
    page: int = 1
    oldest: int | None = None
    oldest_from_run: str = ""
    barren_pages: int = 0

    @property
    def key(self) -> str:
        return self.user

    def url(self, source: Source) -> str:
        return source.job.site.ajax("mymblog", uid=self.user, page=self.page, feature=0)

    def read(self, body: bytes, source: Source) -> None:
        page = read_timeline(body, self.user)
        posts = [post for post in page.posts if source.since <= post.time < source.until]
        take_posts(posts, source)
        source.drop("outside the dates", len(page.posts) - len(posts))
        for reason, amount in page.dropped.items():
            source.drop(reason, amount)
        if page.is_empty and self.page == 1:
            source.summary.note(f"Weibo lists no posts for account {self.user}.")
            source.finish(self)
            return

        oldest = page.times[-1] if page.times else None
        barren_pages = 0 if page.times else self.barren_pages + 1
        if page.is_empty or barren_pages >= _MOST_BARREN_PAGES or self._ends_at(oldest):
            source.cover(self.since, source.until)
            source.finish(self)
            return
        following = replace(self, page=self.page + 1, barren_pages=barren_pages)
        if oldest is not None:
            following.oldest, following.oldest_from_run = oldest, _THIS_RUN
        source.finish(self, then=following)

    def _ends_at(self, oldest: int | None) -> bool:
        if oldest is None:
            return False
        # Past its end a timeline may restart. But between two crawls new posts push old ones
        # onto later pages, which looks the same.
        comparable = self.oldest_from_run == _THIS_RUN
        restarted = comparable and self.oldest is not None and oldest >= self.oldest
        return restarted or oldest < self.since
