"""What the parsers make of a post or comment, and the spellings of its text and counts."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

_COUNT = re.compile(r"(\d[\d,]*(?:\.\d+)?)\s*([万亿]?)")
_SCALES = {"": 1, "万": 10**4, "亿": 10**8}
_MARKUP = re.compile(r"<(?:a|br|img|span|em)[\s/>]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    id: str
    kind: str
    parent: str | None
    text: str
    partial: bool
    time: int
    likes: int | None
    reposts: int | None
    comments: int | None
    link: str
    author: str | None
    author_name: str | None


def count(shown: object) -> int | None:
    """12, "1.2万" or "100万+". A button that shows its name in place of a number means 0."""
    if shown is None or isinstance(shown, int):
        return shown
    match = _COUNT.search(str(shown))
    return round(float(match[1].replace(",", "")) * _SCALES[match[2]]) if match else 0


def plain(text: str) -> str:
    # Weibo cuts text by UTF-16 units, which can leave half an emoji that no file can hold.
    return _SURROGATE.sub("", text).replace("\u200b", "").strip()


def text_of_markup(markup: str) -> str:
    if not _MARKUP.search(markup):
        return plain(html.unescape(markup))
    return text_of(etree.HTML(f"<div>{plain(markup)}</div>"))


def text_of(element: etree._Element) -> str:
    """The words as the author wrote them: emoticons as [name], no icons and no controls."""
    return plain("".join(_pieces(element)))


def _pieces(element: etree._Element) -> Iterator[str]:
    if element.tag == "br":
        yield "\n"
    elif element.tag == "img":
        yield element.get("alt", "")
    elif isinstance(element.tag, str) and not _is_control(element):
        yield element.text or ""
        for child in element:
            yield from _pieces(child)
            yield child.tail or ""


def _is_control(element: etree._Element) -> bool:
    return element.get("action-type") in ("fl_unfold", "fl_fold") or bool(
        {"wbicon", "expand"}.intersection(element.get("class", "").split())
    )
