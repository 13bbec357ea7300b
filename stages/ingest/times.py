"""Times as Excel, Weibo and Chinese spell them. Without an offset, a time is Beijing's."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta, timezone
from functools import cached_property
from typing import Any

from dateutil import parser

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.table import as_text

BEIJING = timezone(timedelta(hours=8))

_EXCEL_DAY_ZERO = datetime(1899, 12, 30, tzinfo=BEIJING).timestamp()
_UNIX_ZERO_IN_BEIJING = datetime.fromtimestamp(0, BEIJING).replace(tzinfo=None)
_EXCEL_DAYS = (32_874, 73_051)  # 1990 to 2100
_UNIX_SECONDS = (631_152_000, 4_102_444_800)
_COMPACT_FORMATS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_NUMBER = re.compile(r"\d+(\.\d+)?")
_WEEKDAY = re.compile(r"\(?(星期|周)[一二三四五六日天]\)?")
_YEAR_FIRST = re.compile(r"(\d{4}|\d\d(?=[-年]))[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)[日号]?(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)(.*)")
_CLOCK = re.compile(
    r"[ ,T]*(?P<before>凌晨|早上|上午|中午|下午|晚上)? ?"
    r"(?P<hour>\d\d?)[:时点](?:(?P<minute>\d\d?)[:分]?(?:(?P<second>\d\d?(?:\.\d+)?)秒?)?)?"
    r" ?(?P<after>[AP]M)? ?(?P<zone>Z|UTC|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)?",
    re.IGNORECASE,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NAME = re.compile("|".join(_MONTHS), re.IGNORECASE)
_WEIBO = re.compile(r"\w{3} (\w{3}) (\d\d) ([\d:]{8} [+-]\d{4}) (\d{4})")
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=BEIJING), datetime(2004, 3, 2, tzinfo=BEIJING))
_LONGEST_TIME = 60


class TimeReader:
    """`whole_column` gives every cell with its place, in case 03/04/2020 has to be settled."""

    def __init__(self, whole_column: Callable[[], Iterable[tuple[str, Any]]]) -> None:
        self._whole_column = whole_column

    def seconds(self, cell: Any) -> float | None:
        """Unix time, or None for a cell that doesn't say when."""
        try:
            seconds = self._read(cell.isoformat() if isinstance(cell, date) else as_text(cell))
        except (ValueError, OverflowError):
            return None
        # Programs write 1900 or 1970 for a time that they lack.
        return seconds if seconds and _UNIX_SECONDS[0] <= seconds < _UNIX_SECONDS[1] else None

    def _read(self, text: str) -> float | None:
        if text[4:5] == "-" and text[7:8] == "-":
            try:
                return _unix(datetime.fromisoformat(text))
            except ValueError:
                pass
        return self._spelt(_tidy(text)) if len(text) <= _LONGEST_TIME else None

    def _spelt(self, text: str) -> float | None:
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if found := _YEAR_FIRST.fullmatch(text):
            return _from_parts(*found.groups())
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year, clock = found.groups()
            swap = int(first) != int(second) and self._day_comes_first
            return _from_parts(year, *((second, first) if swap else (first, second)), clock)
        if found := _WEIBO.fullmatch(text):
            month, day, clock, year = found.groups()
            return _from_parts(year, str(_MONTHS.index(month.lower()) + 1), day, clock)
        if _MONTH_NAME.search(text):
            # What the text leaves out comes from the default, so the two readings then differ.
            one, other = (
                parser.parse(text, default=day, tzinfos={"CST": BEIJING}) for day in _DEFAULTS
            )
            return _unix(one) if one == other else None
        return None

    @cached_property
    def _day_comes_first(self) -> bool:
        example = ""
        for place, cell in self._whole_column():
            text = _tidy(as_text(cell)[:_LONGEST_TIME])
            if not _YEAR_FIRST.fullmatch(text) and (found := _YEAR_LAST.fullmatch(text)):
                if max(int(found[1]), int(found[2])) > 12:
                    return int(found[1]) > 12
                example = example or (f"{place}: {text}" if found[1] != found[2] else "")
        raise InputError(
            f"{example} may have its day or its month first, and no other row tells. "
            "Write the dates with the year first, as 2024-03-25."
        )


def _tidy(text: str) -> str:
    return " ".join(_WEEKDAY.sub(" ", unicodedata.normalize("NFKC", text)).split())


def _unix(time: datetime) -> float:
    return time.timestamp() if time.tzinfo else (time - _UNIX_ZERO_IN_BEIJING).total_seconds()


def _from_number(text: str) -> float | None:
    if len(text) in _COMPACT_FORMATS and text.isdigit() and text.startswith(("19", "20")):
        return datetime.strptime(f"{text}+0800", f"{_COMPACT_FORMATS[len(text)]}%z").timestamp()
    number = float(text)
    if _EXCEL_DAYS[0] <= number < _EXCEL_DAYS[1]:
        return _EXCEL_DAY_ZERO + round(number * 86_400)
    scaled = (number / per_second for per_second in (1, 1e3, 1e6, 1e9))
    return next((time for time in scaled if _UNIX_SECONDS[0] <= time < _UNIX_SECONDS[1]), None)


def _from_parts(year: str, month: str, day: str, clock: str) -> float | None:
    found = _CLOCK.fullmatch(clock or "0:00")
    if not found:
        return None
    hour, half = int(found["hour"]), (found["before"] or found["after"] or "").upper()
    if half in ("AM", "凌晨", "早上", "上午"):
        hour %= 12
    elif half and hour < (11 if half == "中午" else 12):
        hour += 12
    start = datetime(
        int(year) + (2000 if len(year) == 2 else 0),
        *(int(month), int(day), hour, int(found["minute"] or 0)),
        tzinfo=_zone(found["zone"]),
    )
    return start.timestamp() + float(found["second"] or 0)


def _zone(text: str | None) -> timezone:
    if not text:
        return BEIJING
    found = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0)) if found else timedelta()
    return timezone(-offset if found and found[1] == "-" else offset)
