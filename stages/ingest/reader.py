"""The one reader behind every command. A file's content decides its form, not its name."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.columns import find_text
from weibo_mood.stages.ingest.delimited import read_delimited
from weibo_mood.stages.ingest.nlpcc import read_nlpcc
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.records import read_json
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Row, Table
from weibo_mood.stages.ingest.workbook import read_workbook

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
# A line that starts with an emoticon, such as [泪], is not JSON.
_JSON_START = re.compile(r'(\[\s*)?\{\s*"[^"\n]*"\s*:')
_XML_START = re.compile(r"<(\?xml|!doctype|html)", re.IGNORECASE)
_PARQUET_BATCH_ROWS = 1024


def read_table(path: Path, options: ReadOptions) -> Table:
    source = Source(path, options.encoding)
    if source.head.startswith(_WORKBOOK_MARKS):
        return read_workbook(source, options)
    if source.head.startswith(b"PAR1"):
        return _read_parquet(source, options)
    start = source.start(4096).lstrip("\ufeff").lstrip()
    if start and (source.suffix in _JSON_SUFFIXES or _JSON_START.match(start)):
        return read_json(source, options)
    if start and (source.suffix == ".xml" or _XML_START.match(start)):
        return read_nlpcc(source, options)
    return read_delimited(source, options)


def _read_parquet(source: Source, options: ReadOptions) -> Table:
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> InputError:
        return InputError(f"{source.name} is damaged Parquet ({error}). Export it again.")

    try:
        with source.seekable() as file:
            parquet = pq.ParquetFile(file)
            schema, groups = parquet.schema_arrow, range(parquet.num_row_groups)
            size = sum(parquet.metadata.row_group(group).total_byte_size for group in groups)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
    cells = parquet.metadata.num_rows * len(schema)  # Runs of one value take next to no bytes.
    source.check_unpacked(max(size, cells), held_whole=False)

    def rows() -> Iterator[Row]:
        number = 1
        try:
            with source.seekable() as file:
                for batch in pq.ParquetFile(file).iter_batches(_PARQUET_BATCH_ROWS):
                    columns = [column.to_pylist() for column in batch.columns]
                    yield from enumerate(zip(*columns, strict=True), number)
                    number += len(batch)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise damaged(error) from None

    text_column = find_text(source.name, schema.names, options.text_column)
    return Table(source.name, schema.names, text_column, rows, schema=schema.remove_metadata())
