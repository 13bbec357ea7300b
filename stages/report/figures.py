"""A report's charts, and the files that they and their numbers are saved as."""

from functools import partial
from pathlib import Path

import pyarrow as pa

from weibo_mood.stages.ingest.writer import write_table
from weibo_mood.stages.report.analysis import Analysis
from weibo_mood.stages.report.drawing import Chart, save_images
from weibo_mood.stages.report.share_charts import draw_shares, draw_topics
from weibo_mood.stages.report.shares import Shares
from weibo_mood.stages.report.time_chart import draw_timeline
from weibo_mood.stages.report.wording import Wording
from weibo_mood.warehouse.report_queries import Row


def charts(analysis: Analysis, say: Wording) -> dict[str, Chart]:
    found: dict[str, Chart] = {"shares": partial(draw_shares, analysis, say)}
    if analysis.timeline:
        found["timeline"] = partial(draw_timeline, analysis, analysis.timeline, say)
    if len(analysis.topics) > 1:
        found["topics"] = partial(draw_topics, analysis, say)
    return found


def figure_paths(folder: Path) -> list[Path]:
    """Every file that `save_figures` may write."""
    drawn = ("shares", "timeline", "topics")
    images = [folder / f"{name}.{kind}" for name in drawn for kind in ("png", "svg")]
    return [*images, *(folder / f"{name}.csv" for name in (*drawn, "turns", "words"))]


def save_figures(analysis: Analysis, say: Wording, folder: Path) -> list[Path]:
    paths = []
    for name, chart in charts(analysis, say).items():
        paths += save_images(chart, folder, name)
    for name, rows in _tables(analysis).items():
        if rows:
            paths.append(folder / f"{name}.csv")
            write_table(pa.Table.from_pylist(rows), paths[-1])
    return paths


def share_rows(shares: Shares, labels: list[str]) -> list[Row]:
    return [
        {
            "mood": label,
            "share": round(float(shares.estimate[mood]), 6),
            "low": round(float(shares.low[mood]), 6),
            "high": round(float(shares.high[mood]), 6),
            "corrected": shares.corrected,
            "model_count": int(shares.counts[mood]),
        }
        for mood, label in enumerate(labels)
    ]


def turn_rows(analysis: Analysis) -> list[Row]:
    if not analysis.timeline:
        return []
    return [
        {
            "start": str(analysis.timeline.edges[turn.at]),
            "unit": analysis.timeline.unit,
            "mood": analysis.labels[turn.rising],
            "before": round(float(turn.before[turn.rising]), 6),
            "after": round(float(turn.after[turn.rising]), 6),
            "words": " ".join(word.word for word in voice.words),
        }
        for turn, voice in analysis.turns
    ]


def _tables(analysis: Analysis) -> dict[str, list[Row]]:
    labels, timeline = analysis.labels, analysis.timeline
    tables = {
        "shares": share_rows(analysis.shares, labels),
        "turns": turn_rows(analysis),
        "words": [
            {"mood": label, **{k: v if k == "word" else round(v, 4) for k, v in vars(word).items()}}
            for label, voice in analysis.voices.items()
            for word in voice.words
        ],
    }
    if len(analysis.topics) > 1:
        tables["topics"] = [
            {"topic": name, **row}
            for name, shares in analysis.topics.items()
            for row in share_rows(
                shares if analysis.shares.corrected else shares.uncorrected(), labels
            )
        ]
    if timeline:
        tables["timeline"] = [
            {"start": str(start), "mood": label, "texts": int(count), "incomplete": bool(gap)}
            for start, counts, gap in zip(
                timeline.edges, timeline.counts, timeline.incomplete, strict=False
            )
            for label, count in zip(labels, counts, strict=True)
        ]
    return tables
