"""The data set and split that a file's name gives."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.columns import listed
from weibo_mood.stages.ingest.options import NONE, ImportOptions

SPLITS = {
    **dict.fromkeys(["train", "training", "训练集"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation", "eval", "验证集", "开发集"], "dev"),
    **dict.fromkeys(["test", "testing", "测试集"], "test"),
}

# Only a last word counts: train_delays.csv is about trains.
_SPLIT_IN_NAME = re.compile(
    rf"(?P<rest>.*?)[-_. ]*(?<![a-z])(?P<split>{'|'.join(SPLITS)})"
    r"([-_. ]?(labell?ed|set|data))?([-_]\d{5}-of-\d{5})?",
    re.IGNORECASE,
)


def dataset_and_split(path: Path, options: ImportOptions) -> tuple[str, str | None]:
    stem = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem.strip()
    dataset, split = ("" if stem.lower() == "all" else stem), None
    if named := _SPLIT_IN_NAME.fullmatch(stem):
        dataset, split = named["rest"], SPLITS[named["split"].casefold()]
    if options.split is not None:
        chosen = options.split.strip().lower()
        if chosen not in SPLITS and chosen != NONE:
            raise InputError(f"There is no split {options.split}. Use train, dev, test or none.")
        split = SPLITS.get(chosen)
    if options.dataset is not None:
        if not options.dataset.strip():
            raise InputError("--dataset is empty. Give the data set a name.")
        return options.dataset.strip(), split
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100  resolve() would follow a link.
    return dataset or folder.name or stem, split


def check_datasets(asked: Iterable[str], present: list[str]) -> None:
    for name in asked:
        if name not in present:
            remedy = (
                f"Choose among: {listed(present)}" if present else "Import one, or check --home"
            )
            raise InputError(f"There is no data set {name}. {remedy}.")
