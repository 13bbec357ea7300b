"""Tells, from one search page and one page of comments, whether login and parsing work."""

import time

from weibo_mood.crawlers.ajax import read_comments
from weibo_mood.crawlers.fetcher import Fetcher
from weibo_mood.crawlers.job import Job
from weibo_mood.crawlers.search_page import read_search_page
from weibo_mood.crawlers.summary import CrawlSummary
from weibo_mood.crawlers.trouble import Failed, Stop


async def check(job: Job, fetcher: Fetcher, summary: CrawlSummary) -> None:
    [keyword] = job.targets
    now = int(time.time())
    window = job.span(now)
    try:
        page = await fetcher.fetch(
            job.site.search(keyword, window, page=1),
            lambda body: read_search_page(body, now, window),
        )
        summary.note("Login: accepted.")
        if not page.posts:
            summary.note(
                f"Search: Weibo found no results for {keyword}, so the reading of posts and "
                "comments is untested. Give a keyword that has results."
            )
            return
        summary.note(f"Search: read {len(page.posts)} posts.")
        post = max(page.posts, key=lambda post: post.comments or 0)
        comments = await fetcher.fetch(
            job.site.comments(post.id, root=None, cursor=None),
            lambda body: read_comments(body, post.id),
        )
        summary.note(f"Comments: read {len(comments.comments)} under {post.link}.")
    except Failed as failure:
        cause = "blank" if failure.reason == "throttled" else "unavailable"
        raise Stop(cause, failure.reason) from None
