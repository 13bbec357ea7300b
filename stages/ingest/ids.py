"""Ids, parents and links, as crawlers write them and as spreadsheets leave them."""

import re
from collections.abc import Sequence

from weibo_mood.weibo_ids import bid_of, link_to, mid_of

_MID = re.compile(r"[3-9][0-9]{15}")
_BID = re.compile(r"[0-9a-zA-Z]{9}")
_EXPONENT = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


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
    """The number that a post's base-62 id stands for, if it is one."""
    if not bid or bid.isdigit() or not _BID.fullmatch(bid):
        return None
    mid = mid_of(bid)
    return mid if _MID.fullmatch(mid) and bid_of(mid) == bid else None


def link_for(mid: str | None, given: str | None) -> str | None:
    if mid:
        return link_to(mid)
    return given if given and given.startswith(("http://", "https://")) else None
