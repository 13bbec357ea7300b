"""`crawl`."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import print_json, printable
from weibo_mood.errors import InputError
from weibo_mood.progress import log
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.crawlers.summary import CrawlSummary

app = typer.Typer(
    help="Collect posts and comments. The login cookie comes from WEIBO_MOOD_COOKIE or a file.",
    no_args_is_help=True,
)

Since = Annotated[
    str | None,
    typer.Option(help="A day, '2026-05-01 13:00' (Beijing time), or 12h or 3d for that long ago."),
]
Until = Annotated[str | None, typer.Option(help="As --since. A day counts whole. Default: now.")]
WithComments = Annotated[bool, typer.Option(help="Collect the posts' comments and replies too.")]
Dataset = Annotated[str | None, typer.Option(help="The data set to store the records in.")]
Limit = Annotated[
    int | None, typer.Option(min=1, help="Stop after this many new records. Default: 10,000.")
]
Delay = Annotated[
    float | None,
    typer.Option(min=0, help="Seconds between requests. Default: 10, or 0 on this machine."),
]
Names = Annotated[
    bool | None, typer.Option(help="Store authors' names. By default only a salted hash is kept.")
]
Refresh = Annotated[
    bool, typer.Option("--refresh", help="Look again at dates that an earlier crawl finished.")
]
BaseUrl = Annotated[
    str | None,
    typer.Option(help="Crawl this server, not Weibo. The cookie goes to it only on this machine."),
]
CookieFile = Annotated[
    Path | None, typer.Option(help="A file that holds the cookie. Default: WEIBO_MOOD_COOKIE.")
]
SaveReplies = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Keep each reply in this folder, without credentials."),
]


@app.command()
def search(
    keywords: Annotated[list[str], typer.Argument(help="Words, or topics as '#name#'.")],
    since: Since = None,
    until: Until = None,
    comments: WithComments = True,
    dataset: Dataset = None,
    limit: Limit = None,
    delay: Delay = None,
    names: Names = None,
    refresh: Refresh = False,
    base_url: BaseUrl = None,
    cookie_file: CookieFile = None,
    save_replies: SaveReplies = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Collect the posts that match each keyword, by default from the last 7 days."""
    options = dict(locals())
    from weibo_mood.crawlers.api import crawl_search

    _show(crawl_search, **options)


@app.command()
def comments(
    posts: Annotated[list[str], typer.Argument(help="Links or ids.")],
    dataset: Dataset = None,
    limit: Limit = None,
    delay: Delay = None,
    names: Names = None,
    base_url: BaseUrl = None,
    cookie_file: CookieFile = None,
    save_replies: SaveReplies = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Collect posts with their comments and replies."""
    options = dict(locals())
    from weibo_mood.crawlers.api import crawl_comments

    _show(crawl_comments, **options)


@app.command()
def user(
    users: Annotated[list[str], typer.Argument(help="Accounts' ids, or links that hold them.")],
    since: Since = None,
    until: Until = None,
    comments: WithComments = False,
    dataset: Dataset = None,
    limit: Limit = None,
    delay: Delay = None,
    names: Names = None,
    refresh: Refresh = False,
    base_url: BaseUrl = None,
    cookie_file: CookieFile = None,
    save_replies: SaveReplies = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Collect accounts' public posts, newest first."""
    options = dict(locals())
    from weibo_mood.crawlers.api import crawl_user

    _show(crawl_user, **options)


@app.command()
def check(
    keyword: Annotated[str, typer.Argument(help="A word that is sure to have results.")] = "微博",
    delay: Delay = None,
    base_url: BaseUrl = None,
    cookie_file: CookieFile = None,
    save_replies: SaveReplies = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Tell whether login and parsing work, from one search page and one page of comments."""
    options = dict(locals())
    from weibo_mood.crawlers.api import check_crawl

    _show(check_crawl, **options)


@app.command("stand-in")
def stand_in(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    keyword: Annotated[str, typer.Option(help="The topic of its posts.")] = "新地铁",
    posts: Annotated[int, typer.Option(min=1)] = 60,
    comments: Annotated[int, typer.Option(min=0)] = 600,
    fault: Annotated[
        list[str] | None,
        typer.Option(help="A fault to serve, such as login or throttled. May be repeated."),
    ] = None,
    fault_share: Annotated[
        float, typer.Option(min=0, max=1, help="The share of replies that have a --fault.")
    ] = 0.1,
    seed: int = 0,
    home: Home = None,
) -> None:
    """Serve made-up posts on this machine, to try the crawler on. Prints its base URL."""
    from weibo_mood.crawlers.stand_in import FAULTS, StandIn, random_faults
    from weibo_mood.crawlers.stand_in_corpus import Corpus

    if unknown := set(fault or ()) - set(FAULTS):
        raise InputError(f"There is no fault {min(unknown)}. Choose from: {', '.join(FAULTS)}.")
    corpus = Corpus.seeded(keyword=keyword, posts=posts, comments=comments, seed=seed)
    server = StandIn(corpus, random_faults(fault_share, fault, seed) if fault else None)
    with server.serving(port) as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        log.info("Try: weibo-mood crawl search %s --base-url %s --home trial", keyword, url)
        log.info("Ctrl-C stops the stand-in.")
        while True:
            time.sleep(1)


def _show(
    crawl: Callable[..., "CrawlSummary"], home: Path | None, as_json: bool, **options: Any
) -> None:
    """Run a crawl and print its summary, even if it stopped early."""
    from weibo_mood.crawlers.summary import CrawlStopped

    stopped = None
    try:
        summary = crawl(Workspace.at(home), **options)
    except CrawlStopped as error:
        summary, stopped = error.summary, error
    if as_json:
        print_json(asdict(summary))
    else:
        print(printable(str(summary)))
    if stopped:
        raise stopped
