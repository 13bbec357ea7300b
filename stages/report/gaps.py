"""The spans of time for which a crawl does not have everything."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from weibo_mood.warehouse.report_queries import Row


@dataclass(frozen=True)
class Gap:
    """`problem` is what the crawl recorded, or None where it never searched."""

    dataset: str
    since: datetime
    until: datetime
    problem: str | None


def find_gaps(
    windows: list[Row], since: datetime | None = None, until: datetime | None = None
) -> list[Gap]:
    """`windows` are in the order they were recorded: the last word on a span stands."""
    found: list[Gap] = []
    name = itemgetter("dataset")
    for dataset, group in groupby(sorted(windows, key=name), name):
        own = list(group)
        first, last = min(w["since"] for w in own), max(w["until"] for w in own)
        gaps = [Gap(dataset, first, last, None)]
        for window in own:
            gaps = [part for gap in gaps for part in _outside(gap, window)]
            if window["problem"]:
                gaps.append(Gap(dataset, window["since"], window["until"], window["problem"]))
        found += _joined(gaps)
    clipped = (
        replace(
            gap, since=max(gap.since, since or gap.since), until=min(gap.until, until or gap.until)
        )
        for gap in found
    )
    return [gap for gap in clipped if gap.since < gap.until]


def _outside(gap: Gap, window: Row) -> list[Gap]:
    if window["until"] <= gap.since or gap.until <= window["since"]:
        return [gap]
    parts = replace(gap, until=window["since"]), replace(gap, since=window["until"])
    return [part for part in parts if part.since < part.until]


def _joined(gaps: list[Gap]) -> list[Gap]:
    joined: list[Gap] = []
    for gap in sorted(gaps, key=lambda gap: gap.since):
        if joined and (joined[-1].until, joined[-1].problem) == (gap.since, gap.problem):
            joined[-1] = replace(joined[-1], until=gap.until)
        else:
            joined.append(gap)
    return joined
