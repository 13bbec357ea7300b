"""What the stand-in answers on each of Weibo's routes, quirks included."""

import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from weibo_mood.crawlers import stand_in_pages as pages
from weibo_mood.crawlers.stand_in_corpus import Corpus, Entry
from weibo_mood.crawlers.times import BEIJING
from weibo_mood.weibo_ids import mid_of

POSTS_A_PAGE, MOST_PAGES, ITEMS_A_PAGE = 10, 50, 20

Query = Mapping[str, str]
Json = dict[str, Any]

_DELETED = {"ok": 0, "error_code": 20101, "message": "该微博不存在"}
# A cursor is opaque: sending a comment's id in its place gets nowhere.
_CURSOR_BASE = 138_000_000_000


def search(corpus: Corpus, query: Query) -> str:
    since, until = 0.0, float("inf")
    if "timescope" in query:
        since, until = (
            datetime.strptime(hour, "%Y-%m-%d-%H").replace(tzinfo=BEIJING).timestamp()
            for hour in query["timescope"].split(":")[1:]
        )
    words = query["q"].split()
    found = [
        post
        for post in corpus.posts
        if since <= post.time <= until and post.public and all(w in post.text for w in words)
    ]
    if not found:
        return no_result(corpus)
    found.sort(key=lambda post: -post.id)
    count = min(-(-len(found) // POSTS_A_PAGE), MOST_PAGES)
    page = int(query.get("page", 1))
    page = page if page <= count else 1
    listed = found[(page - 1) * POSTS_A_PAGE : page * POSTS_A_PAGE]
    return pages.search_page(listed, int(time.time()), page, count)


def no_result(corpus: Corpus) -> str:
    now = int(time.time())
    unrelated = Corpus("猜你喜欢", seed=len(corpus.posts))
    return pages.no_result_page([unrelated.add_post(now - age) for age in (600, 7200)], now)


def comments(corpus: Corpus, query: Query) -> Json:
    parent = _find(corpus, query["id"])
    if parent is None:
        return _DELETED
    root = parent if query.get("fetch_level") == "1" else None
    # The cursor counts from the oldest comment, so new ones don't shift a walk under way.
    cursor = int(query.get("max_id", 0))
    end = cursor - _CURSOR_BASE if cursor else len(parent.children)
    if not 0 <= end <= len(parent.children):
        raise ValueError("unknown cursor")
    start = max(0, end - (3 if query.get("type") == "feed" else ITEMS_A_PAGE))
    listed = parent.children
    if query.get("flow") != "1" and not root:
        listed = sorted(listed, key=lambda comment: comment.likes)
    return {
        "ok": 1,
        "data": [pages.comment_json(comment, root) for comment in reversed(listed[start:end])],
        "total_number": parent.comment_count(),
        "max_id": start and start + _CURSOR_BASE,
        "trendsText": "博主已开启防火墙，部分内容暂不展示" if parent.hidden else "已加载全部评论",
    }


def empty_comments(corpus: Corpus, query: Query) -> Json:
    """No items and "all loaded", but a live cursor that leads to the page that was due."""
    parent = _find(corpus, query["id"])
    if parent is None:
        return _DELETED
    cursor = len(parent.children) + _CURSOR_BASE
    return comments(corpus, query) | {"data": [], "max_id": cursor}


def timeline(corpus: Corpus, query: Query) -> Json:
    posts = [post for post in corpus.posts if post.author == int(query["uid"])]
    posts.sort(key=lambda post: (not post.pinned, -post.id))
    page = int(query.get("page", 1))
    listed = posts[(page - 1) * ITEMS_A_PAGE : page * ITEMS_A_PAGE]
    items = [pages.post_json(post) for post in listed]
    if items and page == 1:
        advertisement = Corpus("推广").add_post(listed[0].time)
        items.insert(1, pages.post_json(advertisement) | {"isAd": True})
    return {"ok": 1, "data": {"list": items, **({"total": -1} if items else {})}}


def show(corpus: Corpus, query: Query) -> Json:
    post = _find(corpus, query["id"])
    return {"ok": 1, **pages.post_json(post)} if post else _DELETED


def long_text(corpus: Corpus, query: Query) -> Json:
    post = _find(corpus, query["id"])
    if post is None:
        return _DELETED
    texts = {"longTextContent": pages.markup(post.text), "longTextContent_raw": post.text}
    return {"ok": 1, "data": texts}


def _find(corpus: Corpus, given: str) -> Entry | None:
    entry = corpus.entries.get(int(given if len(given) > 9 else mid_of(given)))
    return None if entry is None or entry.deleted else entry


ROUTES: dict[str, Callable[[Corpus, Query], str | Json]] = {
    "/weibo": search,
    "/ajax/statuses/buildComments": comments,
    "/ajax/statuses/mymblog": timeline,
    "/ajax/statuses/show": show,
    "/ajax/statuses/longtext": long_text,
}
