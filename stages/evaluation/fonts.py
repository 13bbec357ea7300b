"""A Chinese font for pictures, so that they are legible on a machine that has none."""

from functools import cache
from importlib.metadata import distribution

from matplotlib import font_manager


@cache
def chinese_font() -> str:
    """Register Noto Sans CJK with matplotlib, and return its family name."""
    path = str(distribution("mplfonts").locate_file("mplfonts/fonts/NotoSansCJKsc-Regular.otf"))
    font_manager.fontManager.addfont(path)
    return font_manager.FontProperties(fname=path).get_name()
