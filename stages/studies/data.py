"""A study's rows: from public files or the warehouse, filtered, split and scaled."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.keys import digest
from weibo_mood.progress import log
from weibo_mood.stages.studies import splits
from weibo_mood.stages.studies.design import Data
from weibo_mood.stages.studies.splits import Rows, rows_of, split_of
from weibo_mood.stages.training.data import FEWEST_ROWS_PER_LABEL, Examples, Split, check_examples
from weibo_mood.stages.training.public_files import keys_of, read_split, without
from weibo_mood.warehouse.examples import read_snapshot, unlabelled_texts
from weibo_mood.workspace import Workspace

# No scale leaves fewer rows than these: too few can't choose an epoch, or tell two models apart.
FEWEST_DEV_ROWS, FEWEST_TEST_ROWS = 100, 300


@dataclass(frozen=True)
class Source:
    label_set: str
    design: str  # A Data, as JSON.
    folder: str  # Of the files, or the workspace.
    version: str  # The files' sizes and times, or the snapshot's digest.
    pool_version: str = ""  # The digest of the warehouse's unlabelled texts.

    @property
    def data(self) -> Data:
        return Data.model_validate_json(self.design)


@dataclass(frozen=True)
class Portion:
    """Says which rows a run gets, so that tasks need not pass them."""

    source: Source
    scale: float = 1.0
    test_scale: float = 1.0
    share: float = 1.0  # Of the train rows that the scale leaves.
    fold: int = 0
    folds: int | None = None


def files_source(name: str, data: Data, folder: Path) -> Source:
    for file in (*data.files, *data.dev_files, *data.test_files):
        if not _path(folder, file).is_file():
            public_set = file.partition("/")[0]
            raise InputError(
                f"{name} needs {_path(folder, file)}, which is not there. If `weibo-mood datasets "
                f"list` has {public_set}, pull it. If not, it can't be downloaded whole: put your "
                "own copy there, with the columns text and label. --data names another folder, "
                "and --only leaves data out."
            )
    named = (*data.files, *data.dev_files, *data.test_files, *data.unlabelled)
    found = [path.stat() for file in named if (path := _path(folder, file)).is_file()]
    version = json.dumps([(file.st_size, file.st_mtime_ns) for file in found])
    return Source(name, data.model_dump_json(), str(folder), version)


@lru_cache(maxsize=64)
def examples_of(portion: Portion) -> Examples:
    data = portion.source.data
    if portion.folds:
        test, rest = splits.fold(_pooled(portion.source), portion.fold, portion.folds)
        dev, train = splits.carve(rest, data.dev)
    else:
        train, dev, test = _split(portion.source)
    if data.per_class:
        train = splits.balanced(train, data.per_class)
    train = splits.sample(train, portion.scale, fewest_per_class=FEWEST_ROWS_PER_LABEL)
    train = splits.sample(train, portion.share, fewest_per_class=FEWEST_ROWS_PER_LABEL)
    dev = splits.sample(dev, portion.scale, FEWEST_DEV_ROWS)
    test = splits.sample(test, portion.test_scale, FEWEST_TEST_ROWS)
    examples = Examples(portion.source.label_set, split_of(train), split_of(dev), split_of(test))
    check_examples(examples)
    return examples


@lru_cache(maxsize=4)
def unlabelled_of(source: Source, scale: float) -> list[str]:
    """Texts to pre-train on, none of which copies a labelled one."""
    data, folder = source.data, Path(source.folder)
    wanted = max(1, round(data.unlabelled_rows * scale))
    if data.datasets:
        return unlabelled_texts(Workspace(folder), source.label_set, wanted)
    present = [file for file in data.unlabelled if _path(folder, file).is_file()]
    for file in sorted(set(data.unlabelled) - set(present)):
        log.warning("%s is not there, so pre-training goes without it.", _path(folder, file))
    texts = sorted({text for text, _ in _read(folder, present)}, key=digest)[:wanted]
    if not texts:
        return []
    labelled = keys_of(text for part in _split(source) for text, _ in part)
    return without(Split(texts, [""] * len(texts)), labelled).texts


@lru_cache(maxsize=256)
def digest_of(portion: Portion, with_unlabelled: bool) -> str:
    """Of the rows alone, so that studies which share them share their runs."""
    examples = examples_of(portion)
    rows = [rows_of(split) for split in (examples.train, examples.dev, examples.test)]
    pool = unlabelled_of(portion.source, portion.scale) if with_unlabelled else []
    return hashlib.sha256(json.dumps([rows, pool]).encode()).hexdigest()[:16]


@lru_cache(maxsize=8)
def _split(source: Source, weak: bool = True) -> tuple[Rows, Rows, Rows]:
    data, folder = source.data, Path(source.folder)
    if data.datasets:
        stored = read_snapshot(Workspace(folder), source.version, weak)
        train, dev, test = (_chosen(rows_of(Split(*rows)), source) for rows in stored.values())
        return train, dev, test
    log.info("Preparing %s.", source.label_set)
    train, dev, test = (
        _chosen(_read(folder, files), source)
        for files in (data.files, data.dev_files, data.test_files)
    )
    found = {label for _, label in train}
    if absent := [label for label in data.labels if label not in found]:
        raise InputError(
            f"No row of {', '.join(data.files)} is left with the label "
            f"{' or '.join(data.labels[absent[0]])}. Correct the labels of data.{source.label_set}."
        )
    taken = keys_of(text for text, _ in test)
    dev, train = splits.distinct(dev, taken), splits.distinct(train, taken)
    left = 1.0
    if not data.test_files:
        test, train = splits.carve(train, data.test)
        left -= data.test
    if not data.dev_files:
        dev, train = splits.carve(train, data.dev / left)
    return train, dev, test


@lru_cache(maxsize=8)
def _pooled(source: Source) -> Rows:
    """Any row may be tested, so none has a weak label."""
    return splits.distinct([row for part in _split(source, weak=False) for row in part], set())


def _chosen(rows: Rows, source: Source) -> Rows:
    data = source.data
    if data.labels:
        new_name = {old: new for new, olds in data.labels.items() for old in olds}
        rows = [(text, new_name.get(label, "")) for text, label in rows]
    return [row for row in rows if row[1] and len(row[0]) <= (data.max_chars or len(row[0]))]


def _read(folder: Path, files: list[str]) -> Rows:
    rows = []
    for file in files:
        public_set, _, split = file.rpartition("/")
        try:
            rows += rows_of(read_split(folder, public_set, split))
        except (KeyError, OSError, ValueError) as error:
            raise InputError(
                f"{_path(folder, file)} can't be read ({error}). It must be a gzipped CSV in "
                "UTF-8 with the columns text and label. For any other file, import it and name "
                "it in datasets."
            ) from None
    return rows


def _path(folder: Path, file: str) -> Path:
    return folder / f"{file}.csv.gz"
