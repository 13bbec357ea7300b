"""Texts by mood and period, in a unit that suits the span."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from weibo_mood.stages.report.gaps import Gap
from weibo_mood.warehouse import report_queries
from weibo_mood.warehouse.report_queries import ReportQueries

_LONGEST_SPAN = {"hour": 4, "day": 400, "week": 2800, "month": 12_000}  # In days.
_STEP_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 31 * 24, "year": 366 * 24}


@dataclass(frozen=True)
class Timeline:
    """Row `i` of `counts` covers `edges[i]` up to `edges[i + 1]`."""

    unit: str
    edges: list[datetime]
    counts: np.ndarray
    incomplete: np.ndarray
    query: str

    @property
    def volume(self) -> np.ndarray:
        return self.counts.sum(axis=1)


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
    counts = np.zeros((len(edges) - 1, len(labels)), int)
    position = {start: index for index, start in enumerate(edges)}
    for row in queries.rows(query):
        counts[position[row["start"]], labels.index(row["mood"])] = row["texts"]
    bounds = np.array(edges, "datetime64[us]")
    incomplete = np.zeros(len(counts), bool)
    for gap in near:
        incomplete |= (bounds[:-1] < gap.until) & (bounds[1:] > gap.since)
    return Timeline(unit, edges, counts, incomplete, query)


def _start_of(unit: str, time: datetime) -> datetime:
    hour = time.replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0)
    if unit == "week":
        return day - timedelta(days=day.weekday())
    starts = {"hour": hour, "day": day, "month": day.replace(day=1)}
    return starts.get(unit, day.replace(month=1, day=1))
