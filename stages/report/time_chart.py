"""The chart over time: volume on top, then a strip for each mood's share."""

from dataclasses import replace
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from weibo_mood.stages.report.analysis import Analysis
from weibo_mood.stages.report.drawing import INK, Hotspot, add_axes
from weibo_mood.stages.report.lettering import add_key, add_name, fitted
from weibo_mood.stages.report.shares import wilson
from weibo_mood.stages.report.timeline import Timeline
from weibo_mood.stages.report.wording import Wording, number, percent

MOST_STRIPS = 8
_TOP, _VOLUME, _STRIP, _HEADING, _AXIS = 34, 105, 40, 22, 30  # Heights in points.
_HATCHING: dict = {"facecolor": "none", "hatch": "////", "hatchcolor": "#8a94a2", "lw": 0}
_DISC = 15
_HOUR_STEPS = (1, 2, 3, 6, 12, 24, 48)


def draw_timeline(
    analysis: Analysis, timeline: Timeline, say: Wording, figure: Figure, width: int
) -> list[Hotspot]:
    present = [mood for mood in analysis.order if timeline.counts[:, mood].any()]
    strips = present[:MOST_STRIPS] if timeline.shows_shares else []
    head = _TOP + (add_key(figure, say, present, width) if strips != present else 0)
    first_strip = head + _VOLUME + _AXIS
    bottom = first_strip + len(strips) * (_HEADING + _STRIP) if strips else head + _VOLUME
    height = bottom + _AXIS
    figure.set_size_inches(width / 72, height / 72)
    left = max(30, 8 + 5.5 * len(number(timeline.volume.max() * 1.05)))
    panels = [add_axes(figure, left, head, 14, _VOLUME)]
    _draw_volume(panels[0], timeline, say, present, width)
    for row, mood in enumerate(strips):
        top = first_strip + row * (_HEADING + _STRIP) + _HEADING
        panels.append(add_axes(figure, left, top, 14, _STRIP))
        _draw_share(panels[-1], timeline, mood, say.colours[mood], width)
        name = fitted(say.moods[mood], width - 70)
        add_name(figure, panels[-1].transAxes, (0, 5), name, say.colours[mood])

    gaps = _gap_spans(analysis, timeline)
    for axes in panels:
        axes.set(xlim=(0, len(timeline.counts)), xticks=[])
        axes.grid(axis="y")
        across = axes.get_xaxis_transform()
        if gaps:
            axes.broken_barh(gaps, (0, 1), transform=across, zorder=0.4, **_HATCHING)
        turns = [turn.at for turn, _ in analysis.turns]
        axes.vlines(turns, 0, 1, transform=across, color=INK, lw=0.8, ls=(0, (3, 2)))
    for axes in {panels[0], panels[-1]}:
        axes.set_xticks(*_ticks(timeline, say, width // 62))
    title = say("volume", unit=say(f"unit_{timeline.unit}"))
    panels[0].annotate(title, (0, 1), (-left, 22), "axes fraction", "offset points")
    if gaps:
        key = Patch(label=say("gap"), **_HATCHING)
        above = 1, 1 + 15 / _VOLUME
        panels[0].legend(handles=[key], loc="lower right", bbox_to_anchor=above, borderpad=0)
    points_per_period = (width - left - 14) / len(timeline.counts)
    _number_turns(panels[0], [turn.at for turn, _ in analysis.turns], points_per_period)

    hotspots = []
    for period in range(len(timeline.counts)):
        tip = _tip(timeline, period, present[:MOST_STRIPS], say)
        spot = Hotspot.over(panels[0], (period, period + 1), panels[0].get_ylim(), tip)
        hotspots.append(replace(spot, height=(bottom - head) / height))
    return hotspots


def _draw_volume(
    axes: Axes, timeline: Timeline, say: Wording, moods: list[int], width: int
) -> None:
    periods = len(timeline.counts)
    inset = 0.1 if width / periods > 5 else 0
    # One outline for each mood, closed up between the bars, weighs far less than a shape a bar.
    edges = (np.arange(periods)[:, None] + [inset, inset, 1 - inset, 1 - inset]).ravel()
    below = np.zeros(periods)
    for mood in moods:
        above = below + timeline.counts[:, mood]
        lower, upper = np.repeat(below, 4), np.column_stack([below, above, above, below]).ravel()
        keep = slice(None) if inset else np.tile([False, True, True, False], periods)
        axes.fill_between(edges[keep], lower[keep], upper[keep], color=say.colours[mood], lw=0)
        below = above
    axes.set_ylim(0, below.max() * 1.05)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _draw_share(axes: Axes, timeline: Timeline, mood: int, colour: str, width: int) -> None:
    """A period with no texts breaks the line: nothing is drawn across it."""
    volume = np.where(timeline.volume, timeline.volume, np.nan)
    counts, middles = timeline.counts[:, mood], np.arange(len(volume)) + 0.5
    share, (low, high) = counts / volume, wilson(counts, volume)
    axes.fill_between(middles, low, high, color=colour, alpha=0.2, lw=0)
    padded = np.isnan(np.pad(share, 1, constant_values=np.nan))
    alone = padded[:-2] & padded[2:] & ~padded[1:-1]
    axes.vlines(middles[alone], low[alone], high[alone], color=colour, alpha=0.25, lw=3)
    dotted = alone | (width / len(volume) > 12)
    line = "#7d7d7d" if colour == "#bbbbbb" else colour  # Light grey fills well, but draws badly.
    axes.plot(
        middles, share, color=line, lw=1.4, marker="o", ms=2.2, markevery=dotted, clip_on=False
    )
    highest = max(np.nanmax(share) * 1.1, np.nanmedian(high))
    ceiling = next((top for top in (0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8) if top >= highest), 1)
    axes.set(ylim=(0, ceiling), yticks=[0, ceiling])
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _number_turns(axes: Axes, turns: list[int], points_per_period: float) -> None:
    """Numbers that would overlap are moved apart, half of the way in each direction."""
    exact = np.array(turns) * points_per_period
    room = np.arange(len(turns)) * _DISC
    pushed = np.maximum.accumulate(exact - room), np.minimum.accumulate((exact - room)[::-1])[::-1]
    nudges = np.mean(pushed, axis=0) + room - exact
    disc = {"boxstyle": "circle,pad=0.22", "color": INK}
    for count, (at, nudge) in enumerate(zip(turns, nudges, strict=True), 1):
        place = (at, 1), (nudge, 8), axes.get_xaxis_transform(), "offset points"
        axes.annotate(str(count), *place, ha="center", va="center", size=8, color="w", bbox=disc)


def _gap_spans(analysis: Analysis, timeline: Timeline) -> list[tuple[float, float]]:
    def position(time: datetime) -> float:
        return float(np.interp((time - timeline.edges[0]).total_seconds(), seconds, periods))

    seconds = [(edge - timeline.edges[0]).total_seconds() for edge in timeline.edges]
    periods = np.arange(len(seconds))
    spans = {(position(gap.since), position(gap.until)) for gap in analysis.gaps}
    thinnest = len(seconds) / 200
    return [(start, max(end - start, thinnest)) for start, end in sorted(spans) if end > start]


def _ticks(timeline: Timeline, say: Wording, most: int) -> tuple[list[float], list[str]]:
    starts = timeline.edges[:-1]
    step = -(-len(starts) // most)
    if timeline.unit == "hour":
        step = next(hours for hours in _HOUR_STEPS if hours >= step)
        chosen = [i for i, t in enumerate(starts) if (t.toordinal() * 24 + t.hour) % step == 0]
        pairs = [(f"{starts[i]:%H:%M}", say.time("tick_day", starts[i])) for i in chosen]
    else:
        chosen = list(range(0, len(starts), step))
        if timeline.unit == "day" and step > 20:
            chosen = [i for i, t in enumerate(starts) if t.day == 1][:: -(-step // 31)]
        daily = timeline.unit in ("day", "week")
        key = "tick_day" if daily else f"period_{timeline.unit}"
        pairs = [(say.time(key, starts[i]), str(starts[i].year) if daily else "") for i in chosen]
    # The second line, a date or a year, is written only where it changes.
    labels = [
        fine if index and coarse == pairs[index - 1][1] else f"{fine}\n{coarse}"
        for index, (fine, coarse) in enumerate(pairs)
    ]
    return [i + (0 if timeline.unit == "hour" else 0.5) for i in chosen], labels


def _tip(timeline: Timeline, period: int, moods: list[int], say: Wording) -> str:
    counts = timeline.counts[period]
    lines = [say.time(f"period_{timeline.unit}", timeline.edges[period])]
    if timeline.incomplete[period]:
        lines.append(say("gap"))
    if total := counts.sum():
        lines.append(say.texts(total))
        lines += [
            f"{say.moods[mood]} {percent(counts[mood] / total)} ({number(counts[mood])})"
            for mood in moods
        ]
    else:
        lines.append(say("no_texts"))
    return "\n".join(lines)
