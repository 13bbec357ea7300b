"""The report's sentences, names, dates and numbers in one language."""

import re
import tomllib
from collections.abc import Iterable
from datetime import datetime
from importlib.resources import files

from weibo_mood.errors import InputError
from weibo_mood.stages.report.moods import mood_colours, mood_names

# Not strftime's %b, which follows the machine's locale.
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
# Control codes are not allowed in SVG, and direction overrides would reorder the text around them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)
_LONGEST_NAME = 40


class Wording:
    """Call it with a key of phrases.toml. Moods are named by their position in `labels`."""

    def __init__(self, language: str, labels: list[str]) -> None:
        languages = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))
        if language not in languages:
            raise InputError(f"There is no report in {language}. Choose {' or '.join(languages)}.")
        self._phrases = languages[language]
        self.moods = [shortened(name) for name in mood_names(labels, language)]
        self.colours = mood_colours(labels)

    def __call__(self, key: str, /, **values: object) -> str:
        return self._phrases[key].format(**values)

    def mood(self, position: int) -> str:
        """Its name inside a sentence, where a bare 1 or 2 would read as a quantity."""
        return self.quoted(self.moods[position])

    def quoted(self, text: str) -> str:
        return self("quoted", text=shortened(text))

    def listed(self, names: Iterable[str]) -> str:
        return self("separator").join(names)

    def texts(self, count: int) -> str:
        return self("one_text") if count == 1 else self("texts", count=number(count))

    def time(self, key: str, time: datetime) -> str:
        month = _MONTHS[time.month - 1]
        return self(key, t=time, month=month, day=self("day", t=time, month=month))

    def span(self, key: str, first: datetime, last: datetime) -> str:
        start, end = self.time(key, first), self.time(key, last)
        return start if start == end else self("span", first=start, last=end)


def number(count: float) -> str:
    return f"{count:,.0f}"


def percent(share: float, decimals: int = 1) -> str:
    return f"{share:.{decimals}%}"


def interval(low: float, high: float) -> str:
    return f"{100 * low:.1f}–{high:.1%}"


def shortened(text: str, length: int = _LONGEST_NAME) -> str:
    return _UNPRINTABLE.sub("\ufffd", text if len(text) <= length else text[: length - 1] + "…")
