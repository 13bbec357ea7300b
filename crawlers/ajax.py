"""Reads weibo.com's JSON: posts, long texts, timelines and comments."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from weibo_mood.crawlers.records import Record, count, plain, text_of_markup
from weibo_mood.crawlers.refusals import data_of
from weibo_mood.crawlers.times import json_time
from weibo_mood.crawlers.trouble import Stop
from weibo_mood.weibo_ids import link_to, time_of

Json = dict[str, Any]


@dataclass
class CommentPage:
    # Each listed comment, with the preview of its replies.
    comments: list[tuple[Record, list[Record]]]
    cursor: str | None
    total: int | None
    filtered: bool


@dataclass
class TimelinePage:
    is_empty: bool
    posts: list[Record] = field(default_factory=list)
    # The times of the items that stand in date order, kept or not.
    times: list[int] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)


def read_post(body: bytes) -> Record | None:
    """The post, or None if it isn't public."""
    with _expecting("a post", body) as data:
        return _post(data) if _is_public(data) else None


def read_long_text(body: bytes) -> str:
    """The full text, or nothing if Weibo holds none."""
    with _expecting("a long text", body) as data:
        texts = data.get("data") or {}
        raw = plain(texts.get("longTextContent_raw") or "")
        return raw or text_of_markup(texts.get("longTextContent") or "")


def read_timeline(body: bytes, user: str) -> TimelinePage:
    with _expecting("a timeline", body) as data:
        items = _listed(data["data"]["list"])
        page = TimelinePage(is_empty=not items)
        for item in items:
            if item.get("isAd"):
                page.dropped["advertisement"] += 1
            elif _author(item)[0] != user:
                page.dropped["another account's post"] += 1
            else:
                post = _post(item)
                if not item.get("isTop"):
                    page.times.append(post.time)
                if _is_public(item):
                    page.posts.append(post)
                else:
                    page.dropped["not public"] += 1
        return page


def read_comments(body: bytes, post: str, root: str | None = None) -> CommentPage:
    """A page of a post's comments or, given `root`, of that comment's replies."""
    link = link_to(post)
    with _expecting("comments", body) as data:
        comments = []
        for item in _listed(data["data"]):
            comment = _comment(item, "reply" if root else "comment", root or post, link)
            preview = [
                _comment(reply, "reply", root or comment.id, link)
                for reply in item.get("comments") or ()
            ]
            comments.append((comment, preview))
        cursor = str(data["max_id"])
        return CommentPage(
            comments,
            cursor=None if cursor == "0" else cursor,
            total=count(data.get("total_number")),
            filtered="防火墙" in (data.get("trendsText") or ""),
        )


@contextmanager
def _expecting(what: str, body: bytes) -> Iterator[Json]:
    data = data_of(body)
    try:
        yield data
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise Stop("layout", f"reading {what}: {error!r:.80}") from None


def _listed(items: object) -> list[Json]:
    if not isinstance(items, list):
        raise TypeError("the items are not a list")
    return items


def _post(item: Json) -> Record:
    mid, original = _id(item), item.get("retweeted_status")
    return Record(
        mid,
        "repost" if original else "post",
        _id(original) if original else None,
        _text(item),
        bool(item.get("isLongText")),
        _time(item, mid),
        count(item.get("attitudes_count")),
        count(item.get("reposts_count")),
        count(item.get("comments_count")),
        link_to(mid),
        *_author(item),
    )


def _comment(item: Json, kind: str, parent: str, link: str) -> Record:
    mid = _id(item)
    likes, replies = count(item.get("like_counts")), count(item.get("total_number"))
    time = _time(item, mid)
    return Record(
        mid, kind, parent, _text(item), False, time, likes, None, replies, link, *_author(item)
    )


def _id(item: Json) -> str:
    return str(int(item.get("idstr") or item.get("mid") or item["id"]))


def _text(item: Json) -> str:
    raw = item.get("text_raw")
    return text_of_markup(item["text"]) if raw is None else plain(raw)


def _time(item: Json, mid: str) -> int:
    return json_time(item.get("created_at") or "") or time_of(mid)


def _author(item: Json) -> tuple[str | None, str | None]:
    user = item.get("user") or {}
    uid, name = user.get("id") or user.get("idstr"), user.get("screen_name")
    return str(uid) if uid else None, plain(name) if name else None


def _is_public(item: Json) -> bool:
    return not (item.get("visible") or {}).get("type")
