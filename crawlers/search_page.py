"""Reads a page of s.weibo.com's search."""

import re
from dataclasses import dataclass, field

from lxml import etree

from weibo_mood.crawlers.records import Record, count, text_of
from weibo_mood.crawlers.spans import Span
from weibo_mood.crawlers.times import MINUTE, page_time
from weibo_mood.crawlers.trouble import Failed, Stop
from weibo_mood.weibo_ids import link_to, mid_of, time_of

# A blank page often clears on a reload; asking more often only feeds the throttle.
RELOADS = 2


def _classed(tag: str, name: str) -> str:
    return f"{tag}[contains(concat(' ', normalize-space(@class), ' '), ' {name} ')]"


_CARD = "div[@action-type='feed_list_item']"
_CARDS = etree.XPath(f"//{_CARD}")
_RECOMMENDED = etree.XPath(
    f"//{_classed('div', 'm-error')}[contains(., '感兴趣')]/following::{_CARD}"
)
_NO_RESULT = etree.XPath(f"//{_classed('div', 'card-no-result')}")
_PAGER = etree.XPath(f"//{_classed('ul', 's-scroll')}/li")
_NEXT = etree.XPath(f"//{_classed('a', 'next')}")
_SIGNS_OF_POSTS = etree.XPath("//*[@mid or @nick-name or @node-type='feed_list_content']")
_ORIGINAL = etree.XPath(f".//{_classed('div', 'card-comment')}")
_AUTHOR = etree.XPath(f".//{_classed('a', 'name')}")
_FROM = etree.XPath(f".//{_classed('*', 'from')}/a")
_TEXT = etree.XPath(".//p[@node-type='feed_list_content']")
_FULL_TEXT = etree.XPath(".//p[@node-type='feed_list_content_full']")
_UNFOLD = etree.XPath(".//a[@action-type='fl_unfold']")
_REPOSTS = etree.XPath(".//a[@action-type='feed_list_forward']")
_COMMENTS = etree.XPath(".//a[@action-type='feed_list_comment']")
_LIKES = etree.XPath(f".//{_classed('span', 'woo-like-count')}")
_LIKE_DATA = etree.XPath(".//a[@action-type='feed_list_like']/@action-data")
_POST_LINK = re.compile(r"weibo\.com/(\d+)/([0-9A-Za-z]{9})\b")
_USER_LINK = re.compile(r"weibo\.com/(?:u/)?(\d+)")


@dataclass
class SearchPage:
    posts: list[Record] = field(default_factory=list)
    no_result: bool = False
    pages: int = 1
    has_next: bool = False
    recommended: int = 0
    unreadable: int = 0


def read_search_page(body: bytes, now: int, window: Span) -> SearchPage:
    root = etree.HTML(body, etree.HTMLParser(encoding="utf-8"))
    if root is None:
        raise Failed("throttled", retries=RELOADS)
    cards = _CARDS(root)
    if _NO_RESULT(root):
        return SearchPage(no_result=True, recommended=len(cards))
    if not cards:
        if _SIGNS_OF_POSTS(root):
            raise Stop("layout", "a search page has posts, but not in the known cards")
        raise Failed("throttled", retries=RELOADS)
    recommended = set(_RECOMMENDED(root))
    found = [_read_card(card, now, window) for card in cards if card not in recommended]
    posts = [post for post in found if post]
    if found and not posts:
        raise Stop("layout", "no card of a search page has an id and a text")
    return SearchPage(
        posts,
        pages=len(_PAGER(root)) or 1,
        has_next=bool(_NEXT(root)),
        recommended=len(recommended),
        unreadable=len(found) - len(posts),
    )


def _read_card(card: etree._Element, now: int, window: Span) -> Record | None:
    originals = _ORIGINAL(card)
    for original in originals:  # It has an author, text, time and counts of its own.
        original.getparent().remove(original)
    mid, full = card.get("mid", ""), _FULL_TEXT(card)
    texts = full or _TEXT(card)
    if not (mid.isdecimal() and texts):
        return None
    authors, dates = _AUTHOR(card), _FROM(card)
    links = " ".join(link.get("href", "") for link in authors[:1] + dates[:1])
    author = _USER_LINK.search(links)
    return Record(
        id=mid,
        kind="repost" if originals else "post",
        parent=_original_id(originals[0]) if originals else None,
        text=text_of(texts[0]),
        partial=not full and bool(_UNFOLD(texts[0])),
        time=_time(text_of(dates[0]) if dates else "", mid, now, window),
        likes=_count(_LIKES(card)),
        reposts=_count(_REPOSTS(card)),
        comments=_count(_COMMENTS(card)),
        link=link_to(mid),
        author=author[1] if author else None,
        author_name=authors[0].get("nick-name") if authors else None,
    )


def _time(spelled: str, mid: str, now: int, window: Span) -> int:
    """The id gives the second, where the page gives `3小时前` by a clock that isn't ours."""
    in_id, on_page = time_of(mid), page_time(spelled, now)
    if on_page is None:
        return in_id
    moment, slack = on_page
    agrees = abs(in_id - moment) <= slack + MINUTE
    only_id_fits = window[0] <= in_id < window[1] and not window[0] <= moment < window[1]
    return in_id if agrees or only_id_fits else moment


def _count(elements: list[etree._Element]) -> int | None:
    return count(text_of(elements[0])) if elements else None


def _original_id(original: etree._Element) -> str | None:
    if liked := re.search(r"\bmid=(\d+)", " ".join(_LIKE_DATA(original))):
        return liked[1]
    link = _POST_LINK.search(" ".join(a.get("href", "") for a in _FROM(original)))
    return mid_of(link[2]) if link else None
