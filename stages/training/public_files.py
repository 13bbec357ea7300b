"""Examples straight from a folder of <set>/<split>.csv.gz files, with no warehouse."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.stages.training.data import Examples, Split
from weibo_mood.text_settings import TextSettings


def read_split(data: Path, name: str, split: str) -> Split:
    path = data / name / f"{split}.csv.gz"
    if not path.exists():
        raise InputError(f"There is no file {path}. Lay the data out as <set>/<split>.csv.gz.")
    table = csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(
            column_types=dict.fromkeys(("text", "label"), pa.string())
        ),
    )
    return Split(table["text"].to_pylist(), table["label"].to_pylist())


def read_examples(data: Path, names: Sequence[str], label_set: str) -> Examples:
    """The sets' splits joined, less the rows that copy a text of a later split."""

    def joined(split: str) -> Split:
        present = [name for name in names if (data / name / f"{split}.csv.gz").exists()]
        parts = [read_split(data, name, split) for name in present or names]
        return Split([t for p in parts for t in p.texts], [c for p in parts for c in p.labels])

    train, dev, test = map(joined, ("train", "dev", "test"))
    train = without(train, keys_of(dev.texts + test.texts))
    return Examples(label_set, train, without(dev, keys_of(test.texts)), test)


def keys_of(texts: Iterable[str]) -> set[int]:
    return {key for raw in texts for key in _keys(raw)}


def without(split: Split, keys: set[int]) -> Split:
    kept = [row for row, raw in enumerate(split.texts) if keys.isdisjoint(_keys(raw))]
    return Split([split.texts[row] for row in kept], [split.labels[row] for row in kept])


def _keys(raw: str) -> list[int]:
    return [text_key(text) for text in (raw, prepare(raw, TextSettings()).text) if text]
