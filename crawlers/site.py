"""Where a crawl's requests go, and whether the cookie goes with them."""

import ipaddress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote, urlencode, urlsplit

from weibo_mood.crawlers.spans import Span
from weibo_mood.crawlers.times import BEIJING
from weibo_mood.errors import InputError

# A base URL that ends so is the stand-in's, and gets no cookie.
STAND_IN_PATH = "/stand-in"


@dataclass(frozen=True)
class Site:
    """Weibo or, given `base_url`, a server that answers all of its routes."""

    base_url: str | None = None

    @classmethod
    def at(cls, base_url: str | None) -> "Site":
        if base_url is None:
            return cls()
        try:
            parts = urlsplit(base_url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(
                "--base-url must look like http://127.0.0.1:8000, with no password or query."
            )
        return cls(parts.geturl().rstrip("/"))

    @property
    def host(self) -> str:
        return urlsplit(self.base_url or "https://weibo.com").hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def takes_cookie(self, cookie_origin: str | None) -> bool:
        if self.base_url is None:
            return True
        if self.is_local:
            return not self.base_url.endswith(STAND_IN_PATH)
        origin = origin_of(self.base_url)
        return origin.startswith("https:") and origin == (cookie_origin or "").rstrip("/")

    def search(self, keyword: str, window: Span, page: int) -> str:
        hours = (datetime.fromtimestamp(moment, BEIJING) for moment in window)
        scope = ":".join(f"{hour:%Y-%m-%d}-{hour.hour}" for hour in hours)
        return (
            f"{self.base_url or 'https://s.weibo.com'}/weibo?q={quote(keyword, safe='')}"
            f"&typeall=1&suball=1&timescope=custom:{scope}&page={page}"
        )

    def comments(self, post: str, root: str | None, cursor: str | None) -> str:
        # flow=1 lists by time. The default order shifts with the likes while we page through it.
        paging = {"max_id": cursor or 0} if root or cursor else {}
        order = {} if root else {"flow": 1}
        level = int(bool(root))
        return self.ajax(
            "buildComments",
            is_reload=1,
            id=root or post,
            is_show_bulletin=2,
            is_mix=level,
            count=20,
            fetch_level=level,
            **order,
            **paging,
        )

    def ajax(self, route: str, **query: object) -> str:
        return f"{self.base_url or 'https://weibo.com'}/ajax/statuses/{route}?{urlencode(query)}"


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
