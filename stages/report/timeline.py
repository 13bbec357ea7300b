"""Texts by mood and period, in a unit that suits the span."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from weibo_mood.stages.report.gaps import Gap
from weibo_mood.warehouse import report_queries
from weibo_mood.warehouse.report_queries import ReportQueries

_LONGEST_SPAN = {"hour": 4, "day": 400, "week": 2800, "month": 12_000}  # In days.
_FEWEST_FOR_A_SHARE = 5
_FEWEST_TO_CALL_STEADY = 200
_STEP_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 31 * 24, "year": 366 * 24}


@dataclass(frozen=True)
class Timeline:
    """Row `i` of `counts` covers `edges[i]` up to `edges[i + 1]`."""

    unit: str
    edges: list[datetime]
    counts: np.ndarray
    by_topic: dict[str, np.ndarray]
    incomplete: np.ndarray
    query: str

    @property
    def volume(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def shows_shares(self) -> bool:
        """Whether a period's shares mean anything: not with one mood, or a text or two each."""
        several_moods = np.count_nonzero(self.counts.any(axis=0)) > 1
        return bool(several_moods and np.count_nonzero(self.volume >= _FEWEST_FOR_A_SHARE) > 1)

    @property
    def could_turn(self) -> bool:
        """Whether there are enough texts for the lack of a turning point to say something."""
        return self.volume.sum() - self.volume.max() >= _FEWEST_TO_CALL_STEADY


def read_timeline(queries: ReportQueries, labels: list[str], gaps: list[Gap]) -> Timeline | None:
    """None where the texts have no times, or all have the same."""
    [span] = queries.rows(report_queries.TIME_RANGE)
    if span["first"] == span["last"]:
        return None
    near = [gap for gap in gaps if gap.until > span["earliest"] and gap.since < span["latest"]]
    first = min([span["first"], *(max(gap.since, span["earliest"]) for gap in near)])
    ends = (min(gap.until, span["latest"]) - timedelta(microseconds=1) for gap in near)
    last = max([span["last"], *ends])
    unit = next((u for u, days in _LONGEST_SPAN.items() if (last - first).days < days), "year")
    if unit == "hour" and span["dates_only"]:
        unit = "day"
    edges = [_start_of(unit, first)]
    while edges[-1] <= last:
        edges.append(_start_of(unit, edges[-1] + timedelta(hours=_STEP_HOURS[unit])))

    query = report_queries.mood_over_time(unit, span["first"], span["last"])
    by_topic: dict[str, np.ndarray] = defaultdict(
        lambda: np.zeros((len(edges) - 1, len(labels)), int)
    )
    position = {start: index for index, start in enumerate(edges)}
    for row in queries.rows(query):
        by_topic[row["topic"]][position[row["start"]], labels.index(row["mood"])] = row["texts"]
    counts = np.sum(list(by_topic.values()), axis=0)
    bounds = np.array(edges, "datetime64[us]")
    incomplete = np.zeros(len(counts), bool)
    for gap in near:
        incomplete |= (bounds[:-1] < gap.until) & (bounds[1:] > gap.since)
    return Timeline(unit, edges, counts, dict(by_topic), incomplete, query)


def _start_of(unit: str, time: datetime) -> datetime:
    hour = time.replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0)
    if unit == "week":
        return day - timedelta(days=day.weekday())
    starts = {"hour": hour, "day": day, "month": day.replace(day=1)}
    return starts.get(unit, day.replace(month=1, day=1))
