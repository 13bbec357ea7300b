"""The report as one HTML page, which its own policy keeps off the network."""

import base64
import hashlib
import re
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from weibo_mood.stages.report import wording
from weibo_mood.stages.report.analysis import Analysis
from weibo_mood.stages.report.drawing import NARROW, WIDE, inline_svg
from weibo_mood.stages.report.figures import charts
from weibo_mood.stages.report.shares import FEWEST_HELD_OUT
from weibo_mood.stages.report.time_chart import MOST_STRIPS
from weibo_mood.stages.report.turns import SMALLEST_SHIFT
from weibo_mood.warehouse.report_queries import FLOOD_COPIES, SHORTEST_COPY

_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)


def render_page(analysis: Analysis, say: wording.Wording, **about: Any) -> str:
    """`about` is what page.html tells besides the analysis: findings, model, selection, time."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["web_link"] = lambda link: bool(link and _WEB_LINK.fullmatch(link))
    environment.filters.update(
        number=wording.number, percent=wording.percent, shortened=wording.shortened
    )
    script = _asset("page.js")
    return environment.from_string(_asset("page.html")).render(
        **about,
        a=analysis,
        say=say,
        interval=wording.interval,
        charts={
            name: {"wide": inline_svg(chart, WIDE), "narrow": inline_svg(chart, NARROW)}
            for name, chart in charts(analysis, say).items()
        },
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=version("weibo-mood"),
        fewest_held_out=FEWEST_HELD_OUT,
        most_strips=MOST_STRIPS,
        smallest_shift=SMALLEST_SHIFT,
        flood_copies=FLOOD_COPIES,
        shortest_copy=SHORTEST_COPY,
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
