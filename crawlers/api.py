"""Crawl from Python. Each function returns a summary, or raises CrawlStopped, which holds one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pydantic import ValidationError

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.crawlers import cookie as cookies
from weibo_mood.crawlers.job import Job, Kind
from weibo_mood.crawlers.site import STAND_IN_PATH, Site
from weibo_mood.crawlers.summary import CrawlStopped, CrawlSummary
from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.progress import log, progress
from weibo_mood.settings import describe_invalid, load_settings
from weibo_mood.weibo_ids import post_id, user_id
from weibo_mood.workspace import Workspace

__all__ = [
    "CrawlStopped",
    "CrawlSummary",
    "check_crawl",
    "crawl_comments",
    "crawl_search",
    "crawl_user",
    "datasets_for",
]


class Options(TypedDict, total=False):
    """What any crawl takes. Those that are also `[crawl]` settings beat them, unless None."""

    base_url: str | None
    since: str | None
    until: str | None
    refresh: bool
    save_replies: Path | None
    limit: int | None
    delay: float | None
    names: bool | None
    cookie_file: Path | None


def datasets_for(keywords: Sequence[str], dataset: str | None = None) -> list[str]:
    """The data sets that a search for these keywords fills."""
    return list(dict.fromkeys(_search_targets(keywords, dataset).values()))


def crawl_search(
    workspace: Workspace,
    keywords: Sequence[str],
    *,
    dataset: str | None = None,
    comments: bool = True,
    **options: Unpack[Options],
) -> CrawlSummary:
    """Collect the posts that match each keyword, into a data set named after it."""
    return _crawl(workspace, "search", _search_targets(keywords, dataset), comments, options)


def crawl_comments(
    workspace: Workspace,
    posts: Sequence[str],
    *,
    dataset: str | None = None,
    **options: Unpack[Options],
) -> CrawlSummary:
    """Collect posts, given as links or ids, with their comments and replies."""
    targets = {mid: dataset or f"post-{mid}" for mid in map(post_id, posts)}
    return _crawl(workspace, "comments", targets, True, options)


def crawl_user(
    workspace: Workspace,
    users: Sequence[str],
    *,
    dataset: str | None = None,
    comments: bool = False,
    **options: Unpack[Options],
) -> CrawlSummary:
    """Collect accounts' public posts. The default data set does not name the account."""
    targets = dict.fromkeys(map(user_id, users), dataset or "users")
    return _crawl(workspace, "user", targets, comments, options)


def check_crawl(
    workspace: Workspace, keyword: str = "微博", **options: Unpack[Options]
) -> CrawlSummary:
    """Try login and parsing on one search page and one page of comments. Stores nothing."""
    return _crawl(workspace, "check", _search_targets([keyword], None), True, options)


def _search_targets(keywords: Sequence[str], dataset: str | None) -> dict[str, str]:
    stripped = [keyword.strip() for keyword in keywords]
    if not all(stripped):
        raise InputError("A keyword is empty. Give a word, or a topic as '#name#', in quotes.")
    return {keyword: dataset or keyword for keyword in stripped}


def _crawl(
    workspace: Workspace, kind: Kind, targets: dict[str, str], comments: bool, options: Options
) -> CrawlSummary:
    if not targets:
        raise InputError("There is nothing to crawl. Name at least one keyword, post or account.")
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword arguments: {', '.join(sorted(unknown))}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    site = Site.at(given.pop("base_url", None))
    flags = {name: given.pop(name) for name in CrawlSettings.model_fields if name in given}
    stored = load_settings(workspace).crawl
    if stored.cookie_file:
        stored.cookie_file = workspace.home / stored.cookie_file.expanduser()
    try:
        settings = CrawlSettings(**{**stored.model_dump(), **flags})
    except ValidationError as error:
        raise InputError(f"--{describe_invalid(error)}") from None
    job = Job(
        kind=kind,
        targets=targets,
        home=workspace.home,
        site=site,
        settings=settings,
        comments=comments,
        **given,
    )
    job.span(int(time.time()))
    summary = _run(job, _cookie_for(job))
    if summary.error:
        raise CrawlStopped(summary)
    return summary


def _cookie_for(job: Job) -> str | None:
    site = job.site
    if not site.takes_cookie(job.settings.cookie_origin):
        if not (site.base_url or "").endswith(STAND_IN_PATH):
            log.info(
                "No cookie is sent to %s. If it is meant to get yours, name its https origin in "
                "crawl.cookie_origin.",
                site.host,
            )
        return None
    cookie = cookies.read_cookie(job.settings.cookie_file)
    if cookie is None and site.base_url is None:
        raise InputError(
            f"Weibo needs your login cookie. Put it in {cookies.VARIABLE}, or in a file named by "
            "--cookie-file; docs/crawling.md shows how to get it. To try the crawler without "
            "Weibo, run `weibo-mood crawl stand-in`."
        )
    return cookie


def _run(job: Job, cookie: str | None) -> CrawlSummary:
    if job.delay >= 1:
        log.info("Requests are at least %g s apart. Ctrl-C stops, and keeps progress.", job.delay)
    # The cookie travels on the pipe: arguments and variables show in a list of processes.
    order = json.dumps({"job": job.model_dump(mode="json"), "cookie": cookie})
    summary = None
    with (
        subprocess.Popen(
            [sys.executable, "-P", "-m", "weibo_mood.crawlers.spider"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name != cookies.VARIABLE},
        ) as process,
        progress("Crawling", None, "records") as advance,
    ):
        assert process.stdin and process.stdout
        try:
            process.stdin.write(f"{order}\n".encode())
            process.stdin.flush()
            for line in process.stdout:
                message = json.loads(line) if line.endswith(b"\n") else {}  # A kill cuts it.
                advance(message.get("advance", 0))
                if "log" in message:
                    log.info("%s", message["log"])
                if "summary" in message:
                    summary = CrawlSummary(**message["summary"])
        finally:
            process.communicate()  # Closes its stdin, at which it stores what it has and ends.
    if summary is None:
        raise WeiboMoodError(
            f"The crawling process ended unexpectedly, with status {process.returncode}. "
            "Progress is kept: the same command goes on from here."
        )
    return summary
