"""Several saved models as one: the mean of their calibrated logits."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weibo_mood.stages.models.saved import Advance, ModelInfo, load_classifier, read_info


class Ensemble:
    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders
        infos = list(map(read_info, folders))
        self._temperatures = [info.temperature for info in infos]
        self._members = list(map(load_classifier, folders, infos))

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> "Ensemble":
        return cls([member_folder(folder, n) for n in range(len(info.variant.members))])

    def logits(self, texts: Sequence[str], advance: Advance) -> NDArray[np.float32]:
        worked = shown = 0

        def advance_by_share(amount: int) -> None:
            nonlocal worked, shown
            worked += amount
            advance(due := worked // len(self._members) - shown)
            shown += due

        pairs = zip(self._members, self._temperatures, strict=True)
        return np.mean([member.logits(texts, advance_by_share) / t for member, t in pairs], 0)

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self._folders):
            shutil.copytree(member, member_folder(folder, number))


def member_folder(folder: Path, number: int) -> Path:
    return folder / f"member-{number}"
