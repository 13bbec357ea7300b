"""Weibo refuses in many ways, often with status 200. Every reply is judged before it is parsed."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from weibo_mood.crawlers.trouble import Failed, Missing, Stop

_TOO_FAST = (403, 414, 418)
_LONGEST_WAIT = 600
_TITLE = re.compile(rb"<title[^>]*>([^<]*)", re.IGNORECASE)
_LOGIN_TITLES = (b"Sina Visitor System", "新浪通行证".encode(), "新浪通行证".encode("gbk"))
_LOGIN_PLACE = re.compile("passport|login|visitor|signin", re.IGNORECASE)
_DELETED = 20101
_MISSING_WORDS = re.compile("不存在|删除|查看权限")


class Reply(NamedTuple):
    status: int
    body: bytes
    location: str = ""
    retry_after: str = ""


def check(reply: Reply) -> None:
    """Raise unless the reply may hold what was asked for."""
    status = f"HTTP {reply.status}"
    if 300 <= reply.status < 400:
        raise _sent_to(reply.location, otherwise="redirect")
    if reply.status == 432:
        raise Stop("blocked", status)
    if reply.status in _TOO_FAST:
        raise Stop("rate limit", status)
    if reply.status == 429:
        wait = int(reply.retry_after) if reply.retry_after.isdecimal() else 0
        if wait > _LONGEST_WAIT:
            raise Stop("rate limit", f"{status}, for {wait} seconds")
        raise Failed(status, wait=wait)
    if reply.status >= 500 or reply.status == 408:
        raise Failed(status)
    if reply.body.lstrip().startswith(b"{"):
        if b"-100" in reply.body[:200] or reply.status != 200:
            _raise_if_final(reply.body)
    elif (title := _TITLE.search(reply.body)) and any(t in title[1] for t in _LOGIN_TITLES):
        raise Stop("login", "the reply is the login page")
    if reply.status == 401:
        raise Stop("login", status)
    if reply.status != 200:
        raise Failed(status, retries=0)


def data_of(body: bytes) -> dict[str, Any]:
    """The JSON object of a reply, unless it is a refusal."""
    if body.lstrip().startswith(b"<"):
        raise Stop("layout", "a web page came where JSON is due; it may also be a login page")
    try:
        data = json.loads(body)
    except ValueError:
        raise Failed("broken JSON") from None
    if not isinstance(data, dict):
        raise Stop("layout", "the reply is not a JSON object")
    ok = str(data.get("ok", 1))
    if ok == "-100":
        raise _sent_to(str(data.get("url", "")), otherwise="login")
    if ok not in ("1", "True"):
        message = str(data.get("message") or data.get("msg") or "")
        if str(data.get("error_code")) == str(_DELETED) or _MISSING_WORDS.search(message):
            raise Missing
        # Never cut: half of an echoed cookie would escape the check that removes it.
        raise Failed(f"Weibo's error {message if len(message) < 200 else 'page'!r}")
    return data


def _raise_if_final(body: bytes) -> None:
    """Whatever its status, a JSON reply may ask for a login or say that the post is gone."""
    try:
        data_of(body)
    except Missing:
        raise
    except Failed:
        return


def _sent_to(url: str, otherwise: str) -> Stop:
    # The query may hold a token, or the words that were searched for.
    parts = urlsplit(url)
    place = f"{parts.hostname or ''}{parts.path}"
    login = _LOGIN_PLACE.search(place)
    cause = "captcha" if "captcha" in place else "login" if login else otherwise
    return Stop(cause, f"sent to {place or 'no address'}")
