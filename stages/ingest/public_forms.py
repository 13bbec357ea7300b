"""The layouts in which the public data sets were published. Each reader gives a file's rows as
text, label and any further cells, in the published order."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from weibo_mood.stages.ingest.nlpcc import post_rows, read_posts, sentence_rows
from weibo_mood.stages.ingest.source import Source

Rows = Iterator[Sequence[str | None]]

_SMP_USUAL_TRAIN_ROWS = 27_768
_REVIEW = re.compile(r'<review id="\d+" +label="(\d)">(.*?)</review>', re.DOTALL)


def _smp_json(path: Path) -> Rows:
    return ((row["content"], row["label"]) for row in json.loads(Source(path).document()))


def _smp_folds(*paths: Path) -> Rows:
    """A contestant's two halves of usual's train, followed by virus's. pandas wrote an empty text
    as `nan`."""
    rows = {int(row["id"]): row for path in paths for row in csv.DictReader(Source(path).lines())}
    for number in sorted(rows)[:_SMP_USUAL_TRAIN_ROWS]:
        text = rows[number]["content"]
        yield "" if text == "nan" else text, rows[number]["label"]


def _label_first(lines: Iterable[str], separator: str) -> Rows:
    return (line.partition(separator)[::-2] for line in lines)


def _quoted_tsv(path: Path) -> Rows:
    _, *rows = csv.reader(Source(path).lines(), delimiter="\t")
    return ((text, label) for label, text in rows)


def _nlpcc_posts(path: Path) -> Rows:
    for post in read_posts(Source(path)):
        for _, text, label in post_rows(post):
            yield text, label, post.get("emotion-type2")


def _nlpcc_sentences(path: Path) -> Rows:
    return (row[1:] for post in read_posts(Source(path)) for row in sentence_rows(post))


def _texts_and_emotions(texts: Path, emotions: Path) -> Rows:
    """Line by line. A post's emotions have commas between them, and `none` is left out."""
    for text, listed in zip(_lines(texts), _lines(emotions), strict=True):
        first, second, *_ = [*listed.split(","), "none"]
        yield text, first or "none", second


def _reviews(path: Path) -> Rows:
    return ((text.strip(), label) for label, text in _REVIEW.findall(Source(path).document()))


def _pos_and_neg(*paths: Path) -> Rows:
    for path, label in zip(paths, ("positive", "negative"), strict=True):
        yield from ((line.strip(), label) for line in _lines(path, "cp1252"))


def _lines(path: Path, encoding: str | None = None) -> list[str]:
    return [line.rstrip("\r\n") for line in Source(path, encoding).lines()]


FORMS: dict[str, Callable[..., Rows]] = {
    "smp-json": _smp_json,
    "smp-folds": _smp_folds,
    "label-tab-text": lambda path: _label_first(_lines(path), "\t"),
    "label-space-text": lambda path: _label_first(_lines(path), " "),
    "unquoted-tsv": lambda path: _label_first(_lines(path)[1:], "\t"),
    "quoted-tsv": _quoted_tsv,
    "nlpcc-posts": _nlpcc_posts,
    "nlpcc-sentences": _nlpcc_sentences,
    "texts-and-emotions": _texts_and_emotions,
    "reviews": _reviews,
    "pos-and-neg": _pos_and_neg,
}
