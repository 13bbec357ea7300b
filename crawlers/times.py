"""Times as Weibo and users spell them. Inside the crawler a time is whole Unix seconds."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from weibo_mood.errors import InputError

MINUTE, HOUR, DAY = 60, 3600, 86400
BEIJING = timezone(timedelta(hours=8))

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_UNITS = {"秒": 1, "分钟": MINUTE, "小时": HOUR, "天": DAY, "h": HOUR, "d": DAY}
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}
_JSON_TIME = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_AGO = re.compile(r"(\d+)\s*(秒|分钟|小时|天)前")
_NAMED_DAY = re.compile(r"(今天|昨天|前天)\s*(\d\d?):(\d\d)")
_DATE = re.compile(r"(?:(\d{4})[年/-])?(\d\d?)[月/-](\d\d?)日?(?:\s*(\d\d?):(\d\d))?")


def json_time(spelled: str) -> int | None:
    """`Wed Apr 08 09:23:24 +0800 2026`, read without the locale that strptime would use."""
    match = _JSON_TIME.fullmatch(spelled)
    if not match:
        return None
    month, day, clock, zone, year = match.groups()
    iso = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
    return int(datetime.fromisoformat(iso).timestamp())


def page_time(spelled: str, now: int) -> tuple[int, int] | None:
    """A time on a search page, and how many seconds its spelling leaves open."""
    today = datetime.fromtimestamp(now, BEIJING)
    if spelled.startswith("刚刚"):
        return now, MINUTE
    if match := _AGO.match(spelled):
        return now - int(match[1]) * _UNITS[match[2]], _UNITS[match[2]]
    if match := _NAMED_DAY.match(spelled):
        midnight = int(today.replace(hour=0, minute=0, second=0).timestamp())
        day = midnight - _DAYS_BACK[match[1]] * DAY
        return day + int(match[2]) * HOUR + int(match[3]) * MINUTE, MINUTE
    if match := _DATE.match(spelled):
        month, day, hour, minute = (int(part or 0) for part in match.groups()[1:])
        for year in [int(match[1])] if match[1] else [today.year, today.year - 1]:
            with suppress(ValueError):
                moment = int(datetime(year, month, day, hour, minute, tzinfo=BEIJING).timestamp())
                if match[1] or moment <= now + DAY:
                    return moment, MINUTE if match[4] else DAY
    return None


def given_time(given: str, option: str, now: int) -> int:
    """The value of --since or --until. A bare day given to --until counts whole."""
    spelled = given.strip()
    if match := re.fullmatch(r"(\d{1,4})([hd])", spelled):
        return now - int(match[1]) * _UNITS[match[2]]
    date = _DATE.match(spelled)
    if date and date[1]:
        clock = spelled[date.end(3) :].lstrip("日T ")
        clock = re.sub(r"^\d(?!\d)", r"0\g<0>", clock)
        spelled = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2} {clock}".strip()
    try:
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        raise InputError(
            f"{option} {given} is not a time. Write 2026-05-01, '2026-05-01 13:00' (Beijing time), "
            "or 12h or 3d for that long ago."
        ) from None
    whole_day = option == "--until" and len(spelled) <= len("2026-05-01")
    return int(moment.replace(tzinfo=moment.tzinfo or BEIJING).timestamp()) + DAY * whole_day


def shown(moment: int) -> str:
    return f"{datetime.fromtimestamp(moment, BEIJING):%Y-%m-%d %H:%M}"


def hour_floor(moment: int) -> int:
    return moment // HOUR * HOUR


def hour_ceil(moment: int) -> int:
    return -(-moment // HOUR) * HOUR
