"""Reads a data folder laid out as <set>/<split>.csv.gz, with the columns text and label."""

from pathlib import Path

from weibo_mood.stages.ingest.labelled import read_labelled
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.training.data import Split


def read_split(data: Path, name: str, split: str) -> Split:
    texts, labels = read_labelled(data / name / f"{split}.csv.gz", ReadOptions())
    return Split(texts, [label or "" for label in labels])
