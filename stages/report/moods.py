"""A mood's name in each language, and its one colour (from Okabe and Ito's and Tol's palettes)."""

from collections.abc import Sequence

# English name, Chinese name, colour, and other labels that mean the same.
_KNOWN = [
    ("angry", "愤怒", "#d55e00", "anger 生气"),
    ("happy", "开心", "#009e73", "happiness joy 喜悦 高兴 快乐"),
    ("sad", "悲伤", "#0072b2", "sadness 难过 伤心"),
    ("low", "低落", "#0072b2", ""),
    ("fear", "恐惧", "#cc79a7", "害怕"),
    ("surprise", "惊讶", "#e69f00", "惊奇"),
    ("disgust", "厌恶", "#332288", ""),
    ("like", "喜爱", "#56b4e9", "喜好"),
    ("neutral", "中性", "#bbbbbb", "中立"),
    ("none", "无情绪", "#bbbbbb", ""),
    ("positive", "正面", "#0072b2", "pos 积极 正向"),
    ("negative", "负面", "#d55e00", "neg 消极 负向"),
]
_BY_LABEL = {label: row for row in _KNOWN for label in (row[0], row[1], *row[3].split())}
_PALETTE = [
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#332288", "#bbbbbb"),
    *("#882255", "#ddcc77", "#117733", "#222222"),
]


def mood_names(labels: Sequence[str], language: str) -> list[str]:
    """Known labels are translated. A user's own, or any that would then clash, stay as written."""
    names = []
    for label in labels:
        known = _BY_LABEL.get(label.lower())
        foreign = label.isascii() == (language == "zh")
        names.append(known[1 if language == "zh" else 0] if known and foreign else label)
    return names if len(set(names)) == len(names) else list(labels)


def mood_colours(labels: Sequence[str]) -> list[str]:
    colours: dict[str, str] = {}
    for label in labels:
        known = _BY_LABEL.get(label.lower())
        if known and known[2] not in colours.values():
            colours[label] = known[2]
    free = [colour for colour in _PALETTE if colour not in colours.values()]
    for index, label in enumerate([label for label in labels if label not in colours]):
        colours[label] = free[index % len(free)]
    return [colours[label] for label in labels]
