"""Ids, parents and links, as crawlers write them and as spreadsheets leave them."""

import re
import string
from collections.abc import Sequence

_MID = re.compile(r"[3-9][0-9]{15}")
_BID = re.compile(r"[0-9a-zA-Z]{9}")
_BASE_62 = {digit: value for value, digit in enumerate(string.digits + string.ascii_letters)}
_EXPONENT = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
# The upper bits of a Weibo id count seconds from this Unix time.
_MID_EPOCH = 515_483_463


def is_rounded(id: str) -> bool:
    return bool(_EXPONENT.fullmatch(id))


def bare(id: str) -> str:
    """Without the marks that guard a number from Excel, or the .0 that pandas adds."""
    digits = id.strip("'=\"").removesuffix(".0")
    return digits if digits.isdigit() else id


def weibo_ids(ids: Sequence[str | None]) -> list[str | None]:
    """Those that are Weibo's own. A spreadsheet keeps 15 digits, and turns every 16th to 0."""
    mids = [id if id and _MID.fullmatch(id) else None for id in ids]
    return mids if any(mid and mid[-1] != "0" for mid in mids) else [None] * len(mids)


def look_rounded(ids: Sequence[str | None]) -> bool:
    """Too many end in 0 for it to be chance."""
    return len(ids) > 4 and all(id and _MID.fullmatch(id) and id[-1] == "0" for id in ids)


def from_bid(bid: str | None) -> str | None:
    """The number that a post's base-62 id stands for: 4 characters to each 7 digits."""
    if not bid or bid.isdigit() or not _BID.fullmatch(bid):
        return None
    mid = _BASE_62[bid[0]]
    for start in (1, 5):
        a, b, c, d = (_BASE_62[digit] for digit in bid[start : start + 4])
        group = ((a * 62 + b) * 62 + c) * 62 + d
        if group >= 10**7:
            return None
        mid = mid * 10**7 + group
    return str(mid) if _MID.fullmatch(str(mid)) else None


def posted_at(mid: str) -> int:
    return (int(mid) >> 22) + _MID_EPOCH


def link_to(mid: str | None, given: str | None) -> str | None:
    """By the id where there is one: weibo.com/<uid>/<bid> would give away the hashed author."""
    if mid:
        return f"https://m.weibo.cn/detail/{mid}"
    return given if given and given.startswith(("http://", "https://")) else None
