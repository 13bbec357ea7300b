"""The charts of shares: one bar for each mood, and one divided bar for each topic."""

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from weibo_mood.stages.report.analysis import Analysis
from weibo_mood.stages.report.drawing import INK, Hotspot, add_axes
from weibo_mood.stages.report.lettering import MOODS_DRAWN, add_key, fitted, text_width
from weibo_mood.stages.report.shares import Shares
from weibo_mood.stages.report.wording import Wording, interval, percent, shortened


def draw_shares(analysis: Analysis, say: Wording, figure: Figure, width: int) -> list[Hotspot]:
    shares, order = analysis.shares, analysis.order[:MOODS_DRAWN]
    names = [fitted(say.moods[mood], width * 0.3) for mood in order]
    height, top = 25 * len(order), 18 if shares.corrected else 2
    figure.set_size_inches(width / 72, (top + height + 18) / 72)
    axes = add_axes(figure, max(map(text_width, names)) + 10, top, 40, height)
    rows = range(len(order))
    estimate, low, high = shares.estimate[order], shares.low[order], shares.high[order]
    axes.barh(rows, estimate, 0.62, color=[say.colours[mood] for mood in order])
    margins = estimate - low, high - estimate
    axes.errorbar(estimate, rows, xerr=margins, fmt="none", color=INK, lw=0.9, capsize=2.5)
    ends = high
    if shares.corrected:
        raw = shares.raw[order]
        ends = high.clip(min=raw)
        axes.plot(raw, rows, "D", ms=4, mfc="white", mec=INK, label=say("uncorrected"))
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderpad=0, handletextpad=0)
    for row in rows:
        label, place = percent(estimate[row]), (ends[row], row)
        axes.annotate(label, place, (6, 0), textcoords="offset points", va="center")
    reach = ends.max() * 1.02
    axes.set(xlim=(0, reach), ylim=(len(order) - 0.5, -0.5))
    axes.set_yticks(rows, names, color=INK, size=9.5)
    axes.xaxis.set_major_locator(MaxNLocator(width // 100 + 2, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="x")
    return [
        Hotspot.over(axes, (0, reach), (row - 0.5, row + 0.5), _tip(shares, mood, say))
        for row, mood in enumerate(order)
    ]


def draw_topics(analysis: Analysis, say: Wording, figure: Figure, width: int) -> list[Hotspot]:
    topics, order = analysis.compared, analysis.order
    top, height = add_key(figure, say, order, width), 42 * len(topics)
    figure.set_size_inches(width / 72, (top + height) / 72)
    axes = add_axes(figure, 0, top, 0, height)
    axes.set(xlim=(0, 1), ylim=(len(topics), 0))
    axes.set_axis_off()
    hotspots = []
    for row, (name, shares) in enumerate(topics.items()):
        axes.text(0, row + 0.32, f"{fitted(name, width - 100)} · {say.texts(shares.total)}")
        moods = [mood for mood in order if shares.estimate[mood]]
        parts = shares.estimate[moods]
        starts, colours = parts.cumsum() - parts, [say.colours[mood] for mood in moods]
        axes.barh(row + 0.68, parts, 0.5, starts, color=colours, edgecolor="white", lw=0.8)
        for mood, start, part in zip(moods, starts, parts, strict=True):
            if part * width > 24:
                place, ink = (start + part / 2, row + 0.69), _legible_on(say.colours[mood])
                axes.text(*place, percent(part, 0), ha="center", va="center", size=8.5, color=ink)
            tip = f"{shortened(name)}\n{_tip(shares, mood, say)}"
            hotspots.append(Hotspot.over(axes, (start, start + part), (row + 0.4, row + 1), tip))
    return hotspots


def _tip(shares: Shares, mood: int, say: Wording) -> str:
    return say(
        "share_tip",
        mood=say.moods[mood],
        share=percent(shares.estimate[mood]),
        interval=interval(shares.low[mood], shares.high[mood]),
        texts=say.texts(shares.counts[mood]),
        raw=percent(shares.raw[mood]),
    )


def _legible_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.55 else INK
