"""Weibo's ids: a mid is a number, a bid is the same in base 62, and both hold their time."""

import re
import string
from urllib.parse import parse_qs, urlsplit

from weibo_mood.errors import InputError

_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_GROUP = 10**7
_EPOCH = 515483463
_HOST = re.compile(r"(https?://|//)?([\w-]+\.)*weibo\.(com|cn)/", re.IGNORECASE | re.ASCII)
_POST_PATH = re.compile(r"/(?:\d+|detail|status|statuses|comment)/([0-9A-Za-z]+)/?")
_USER_PATH = re.compile(r"/(?:u/|profile/)?([0-9]+)(?:/profile)?/?")


def bid_of(mid: str) -> str:
    number, bid = int(mid), ""
    while number:
        number, group = divmod(number, _GROUP)
        bid = "".join(_DIGITS[group // 62**place % 62] for place in (3, 2, 1, 0)) + bid
    return bid.lstrip("0")


def mid_of(bid: str) -> str:
    number = 0
    for end in reversed(range(len(bid), 0, -4)):
        group = 0
        for digit in bid[max(end - 4, 0) : end]:
            group = group * 62 + _DIGITS.index(digit)
        number = number * _GROUP + group
    return str(number)


def time_of(mid: str) -> int:
    return (int(mid) >> 22) + _EPOCH


def link_to(mid: str) -> str:
    """The usual link, weibo.com/<uid>/<bid>, would give away the author that we hash."""
    return f"https://m.weibo.cn/status/{bid_of(mid)}"


def post_id(given: str) -> str:
    """The mid of a post given as a link, a mid or a bid."""
    name = given.strip()
    if link := _HOST.search(name):
        parts = urlsplit("//weibo.com/" + re.split(r"[^!-~]", name[link.end() :])[0])
        path = _POST_PATH.fullmatch(parts.path)
        name = path[1] if path else parse_qs(parts.query).get("id", [""])[0]
    if re.fullmatch(r"[1-9][0-9]{14,17}", name):
        return name
    if re.fullmatch(r"[0-9A-Za-z]{9}", name) and bid_of(mid_of(name)) == name:
        return mid_of(name)
    raise InputError(
        f"{given!r} is not a post. Give its link (https://weibo.com/1234567890/NcjZQgMIW), "
        "its 16-digit id or its 9-character id."
    )


def user_id(given: str) -> str:
    """The uid of an account given as a link or a number."""
    name = given.strip()
    if link := _HOST.match(name):
        path = _USER_PATH.fullmatch(urlsplit("//weibo.com/" + name[link.end() :]).path)
        name = path[1] if path else ""
    if re.fullmatch(r"[1-9][0-9]{0,13}", name):
        return name
    raise InputError(
        f"{given!r} is not an account's id. Give the number, or a link that holds it "
        "(https://weibo.com/u/1234567890). A screen name won't do."
    )
