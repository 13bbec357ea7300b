"""Moods' and topics' names in charts, kept to the room that there is. Sizes are in points."""

from unicodedata import east_asian_width

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform, offset_copy

from weibo_mood.stages.report.wording import Wording, shortened

MOODS_DRAWN = 20
_LETTER = 5.6  # About the width of a Latin letter, in whichever font the reader's browser has.


def add_key(figure: Figure, say: Wording, order: list[int], width: int) -> float:
    """Name the moods' colours along the top of the figure. Returns the height taken."""
    left, top = 0.0, 10.0
    for mood in order[:MOODS_DRAWN]:
        name = fitted(say.moods[mood], 110)
        if left + 12 + text_width(name) > width:
            left, top = 0, top + 14
        add_name(figure, figure.transFigure, (left, -top), name, say.colours[mood])
        left += 24 + text_width(name)
    return top + 8


def add_name(
    figure: Figure, frame: Transform, offset: tuple[float, float], name: str, colour: str
) -> None:
    """A mood's swatch and name, `offset` from the top left of `frame`."""
    x, y = offset
    swatch, text = (offset_copy(frame, figure, x + dx, y + 3, "points") for dx in (4, 11))
    figure.add_artist(Line2D([0], [1], marker="s", ms=6, color=colour, transform=swatch))
    figure.text(0, 1, name, transform=text, va="center_baseline")


def text_width(text: str) -> float:
    return sum(9.5 if east_asian_width(letter) in "WFA" else _LETTER for letter in text)


def fitted(text: str, width: float) -> str:
    text = " ".join(shortened(text).split())
    while text_width(text) > width:
        text = text[:-2] + "…"
    return text
