"""The ways in which a request fails, sorted by what the crawl does next."""

from weibo_mood.errors import WeiboMoodError

_NEW_COOKIE = (
    "Log in at weibo.com in your browser, and put that tab's cookie in WEIBO_MOOD_COOKIE or your "
    "cookie file (docs/crawling.md shows how)."
)
_REMEDIES = {
    "login": f"Weibo asks for a login, so the cookie is missing or has expired. {_NEW_COOKIE}",
    "captcha": "Weibo asks for a captcha. Solve it in the browser that the cookie came from, wait "
    "a while, and crawl with a longer --delay.",
    "rate limit": "Weibo's rate limit refused the crawl. That can last 2 to 3 hours: wait, then "
    "crawl with a longer --delay.",
    "blocked": "Weibo has blocked the crawl. Check that the cookie is from a logged-in tab, wait "
    "a few hours, and crawl with a longer --delay.",
    "layout": "Weibo's layout seems to have changed: a reply could not be read. Upgrade "
    "weibo-mood, or report it with the files that --save-replies FOLDER writes.",
    "blank": "Every search page held neither posts nor a no-result notice, so Weibo is throttling "
    "the crawl or has changed its layout. Try again later; if it lasts, report it with the files "
    "that --save-replies FOLDER writes.",
    "redirect": "The server sent the crawl elsewhere, and a crawl follows no redirect. Check "
    "--base-url if you gave one; if not, open Weibo in your browser to see what it wants.",
    "robots": "robots.txt does not allow this crawl. No Weibo host is known to allow crawling, "
    "and a login does not change that. If you have permission, set obey_robots = false under "
    "[crawl] in weibo-mood.toml (or WEIBO_MOOD_CRAWL__OBEY_ROBOTS=false).",
    "certificate": "The server's certificate can't be verified, so nothing was sent. Check this "
    "machine's clock, and any proxy between you and the server.",
    "unavailable": "The server keeps failing. Check the connection, or try again later.",
    "gaps": "The crawl is incomplete: some requests failed at every try. Try again later, with a "
    "longer --delay.",
    "missing": "Nothing could be collected: all that was asked for is deleted, hidden or does not "
    "exist. Check the links or ids.",
}


class Stop(WeiboMoodError):
    """Going on would be useless or unwelcome."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{_REMEDIES[cause]} ({detail})")
        self.cause = cause


class Failed(Exception):
    """This request failed, though others may work. `retries` is None for the usual number."""

    def __init__(self, reason: str, retries: int | None = None, wait: float = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.retries = retries
        self.wait = wait


class Missing(Failed):
    """The post or account is deleted or hidden, which no later try will change."""

    def __init__(self, reason: str = "deleted or missing") -> None:
        super().__init__(reason, retries=0)
