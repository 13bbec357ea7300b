"""A file read to its end and set down as Parquet, before the warehouse is touched."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from weibo_mood.keys import text_key
from weibo_mood.progress import log, progress
from weibo_mood.stages.ingest.details import DetailReader
from weibo_mood.stages.ingest.labelled import LabelReader
from weibo_mood.stages.ingest.options import ImportOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.warehouse.imports import STAGED


@dataclass(frozen=True)
class Staged:
    path: Path
    rows: int
    labels: Counter[str]
    implied_labels: set[str]
    origin: str
    # Tells apart files that are halves of one data set, such as its .pos and its .neg.
    part: str


def stage(path: Path, options: ImportOptions, split: str | None, to: Path) -> Staged:
    table = read_table(path, options.read)
    labels, details = LabelReader(table, options.read.label_column), DetailReader(table)
    rows = empty = 0
    with (
        pq.ParquetWriter(to, STAGED, use_dictionary=False, write_statistics=False) as writer,
        progress(f"Reading {table.name}", None, "rows") as advance,
        ThreadPoolExecutor(1) as background,
    ):
        writing = background.submit(lambda: None)
        for batch in table.batches():
            size = len(batch.texts)
            columns = details.read(batch)
            columns |= {
                "row": range(rows + 1, rows + size + 1),
                "text": batch.texts,
                "label": labels.read(batch),
                "key": list(map(text_key, batch.texts)),
            }
            if options.split or "published_split" not in columns:
                columns["published_split"] = pa.repeat(pa.scalar(split, pa.string()), size)
            arrays = [columns.get(field.name) or pa.nulls(size, field.type) for field in STAGED]
            rows_read = pa.table(arrays, schema=STAGED)
            writing.result()
            writing = background.submit(writer.write_table, rows_read)
            rows += size
            empty += batch.texts.count("")
            advance(size)
        writing.result()
    if empty:
        log.info("%s: no text in %s of %s rows.", table.name, f"{empty:,}", f"{rows:,}")
    for note in details.notes():
        log.warning("%s", note)
    return Staged(to, rows, labels.counts, labels.implied, labels.origin, table.label or "")
