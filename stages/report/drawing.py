"""A chart as SVG for the page, with the places that have tooltips, or as an image file."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from weibo_mood.durable import replacing
from weibo_mood.stages.evaluation.fonts import chinese_font

# Widths in points. A chart is drawn at each, since shrinking a wide one makes its text illegible.
WIDE, NARROW = 620, 270
INK, MUTED, RULE = "#1c2430", "#5b6675", "#dfe3e8"


@dataclass(frozen=True)
class Hotspot:
    """A box in the figure, in fractions of its size from the top left, and its tooltip."""

    left: float
    top: float
    width: float
    height: float
    text: str

    @classmethod
    def over(
        cls, axes: Axes, x: tuple[float, float], y: tuple[float, float], text: str
    ) -> "Hotspot":
        """`x` and `y` are in the axes' data."""
        to_figure = axes.transData + axes.figure.transSubfigure.inverted()
        xs, ys = to_figure.transform(list(zip(x, y, strict=True))).T
        return cls(xs.min(), 1 - ys.max(), xs.max() - xs.min(), ys.max() - ys.min(), text)


# Draws on an empty figure of the given width in points.
Chart = Callable[[Figure, int], list[Hotspot]]


def inline_svg(chart: Chart, width: int) -> tuple[str, list[Hotspot]]:
    """The text stays text, in the page's own font."""
    written = io.StringIO()
    with _drawn(chart, width, {"svg.fonttype": "none"}) as (figure, hotspots):
        figure.savefig(written, format="svg", metadata=dict.fromkeys(_METADATA))
    svg = written.getvalue()
    # Several charts share the page, so the ids that each numbers from 1 must go.
    return re.sub(r'<g id="\w+"', "<g", svg[svg.index("<svg") :]), hotspots


_METADATA = ("Creator", "Date", "Format", "Type")


def save_images(chart: Chart, folder: Path, name: str) -> list[Path]:
    """The letters become shapes, so the files need no font where they are opened."""
    paths = [folder / f"{name}.{kind}" for kind in ("png", "svg")]
    with _drawn(chart, WIDE, {"svg.fonttype": "path"}) as (figure, _):
        for path in paths:
            with replacing(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:], dpi=220, bbox_inches="tight")
    return paths


@contextmanager
def _drawn(chart: Chart, width: int, settings: dict) -> Iterator[tuple[Figure, list[Hotspot]]]:
    style = {
        "font.family": chinese_font(),
        "font.size": 9.5,
        "text.parse_math": False,  # A topic's name may hold $.
        "text.color": INK,
        "axes.edgecolor": RULE,
        "axes.axisbelow": True,
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "hatch.linewidth": 0.6,
        "xtick.major.pad": 5,
        "legend.frameon": False,
        "svg.hashsalt": f"{id(chart)} {width}",
        **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
        **{f"{axis}tick.major.size": 0 for axis in "xy"},
        **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
        **{f"{axis}tick.labelsize": 8.5 for axis in "xy"},
    }
    with matplotlib.style.context(["default", style, settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # Emoji in a topic's name.
        figure = Figure()
        yield figure, chart(figure, width)


def add_axes(figure: Figure, left: float, top: float, right: float, height: float) -> Axes:
    """Axes placed in points from the figure's edges: far quicker than a layout engine."""
    across, down = figure.get_size_inches() * 72
    box = left / across, 1 - (top + height) / down, 1 - (left + right) / across, height / down
    return figure.add_axes(box)
