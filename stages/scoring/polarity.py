"""Folds moods into positive, neutral and negative."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from weibo_mood.errors import InputError

POLARITIES = {
    "negative": "angry anger sad sadness low fear disgust 愤怒 悲伤 低落 恐惧 厌恶 负面 消极",
    # A surprise can be either good or bad.
    "neutral": "none surprise 中性 无情绪 惊讶",
    "positive": "happy happiness joy like 开心 喜悦 喜爱 正面 积极",
}
POLARITY_OF = {mood: name for name, moods in POLARITIES.items() for mood in (name, *moods.split())}


def folding(labels: Sequence[str]) -> NDArray[np.float32]:
    """[labels, polarities], with a 1 where a label belongs."""
    if unknown := [label for label in labels if label not in POLARITY_OF]:
        raise InputError(
            f"Whether {', '.join(unknown)} is positive or negative is not known. "
            "Leave out --labels, and add up the p_ columns as you need."
        )
    return np.array([[POLARITY_OF[label] == p for p in POLARITIES] for label in labels], np.float32)
