"""Tables out, in the form that the file's suffix names. Text stays text in every form."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from weibo_mood.durable import replacing
from weibo_mood.errors import InputError, WeiboMoodError

# A table comes as batches of rows of Python values.
Batches = Iterable[Sequence[Sequence[Any]]]

FORMS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
}

# A spreadsheet would run such a cell. A text that only looks guarded gets one more mark, so that
# taking one off always gives the text back.
_FORMULA = re.compile(r"'*\s*[-+=@＝＋－＠]")
_NUMBER = re.compile(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?")
_BATCH_ROWS = 10_000


def write_table(
    table: pa.Table | pa.RecordBatchReader, out: Path | None = None, form: str | None = None
) -> None:
    """Write Arrow rows to `out`, or to stdout as `form`: csv (the default), tsv, json or jsonl."""
    batches = table.to_batches(_BATCH_ROWS) if isinstance(table, pa.Table) else table
    write_rows(table.schema, map(python_rows, batches), out, form)


def write_rows(schema: pa.Schema, batches: Batches, out: Path | None, form: str | None) -> None:
    """Only Parquet heeds the schema's types; the other forms go by each cell's own."""
    if out is None:
        with _stdout() as stream:
            _write_text(stream, schema.names, batches, form or "csv")
        return
    form = form or form_of(out)
    try:
        with replacing(out) as temporary:
            if form == "xlsx":
                from weibo_mood.stages.ingest.xlsx import write_xlsx

                write_xlsx(temporary, schema.names, batches)
            elif form == "parquet":
                _write_parquet(temporary, schema, batches)
            else:
                # Excel takes a CSV without a byte-order mark for the system's code page.
                encoding = "utf-8-sig" if form in ("csv", "tsv") else "utf-8"
                with temporary.open("w", encoding=encoding, newline="") as stream:
                    _write_text(stream, schema.names, batches, form)
    except PermissionError:
        raise WeiboMoodError(
            f"{out} can't be written. Close it if Excel has it open, or choose another name."
        ) from None


def form_of(out: Path) -> str:
    if out.suffix.lower() not in FORMS:
        raise InputError(
            f"The name {out.name} doesn't say which form to write. End it in one of: "
            f"{', '.join(FORMS)}."
        )
    return FORMS[out.suffix.lower()]


def python_rows(batch: pa.RecordBatch | pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*map(_python_values, batch.columns), strict=True))


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, list | dict | tuple | bool):
        return _to_json(cell)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def unguarded(cell: str) -> str:
    """A cell of a CSV that this module wrote, as it was before."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def distinct_names(names: Sequence[str]) -> list[str]:
    """JSON and Parquet lose a column whose name is another's."""
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column_{position}"
        while name in distinct:
            name = f"{name}_{position}"
        distinct[name] = None
    return list(distinct)


def _python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if pa.types.is_float32(column.type):  # 0.9 would print as 0.8999999761581421.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist(maps_as_pydicts="lossy")


@contextmanager
def _stdout() -> Iterator[TextIO]:
    """UTF-8 with line ends as written, whatever the console's habits."""
    if not hasattr(sys.stdout, "buffer"):
        yield sys.stdout
        return
    sys.stdout.flush()
    stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    try:
        yield stream
    finally:
        stream.detach()


def _write_text(stream: TextIO, names: list[str], batches: Batches, form: str) -> None:
    if form in ("csv", "tsv"):
        writer = csv.writer(stream, delimiter="," if form == "csv" else "\t")
        writer.writerow(map(_guarded, names))
        for rows in batches:
            writer.writerows(map(_guarded, row) for row in rows)
        return
    keys = distinct_names(names)
    records = (_to_json(dict(zip(keys, row, strict=True))) for rows in batches for row in rows)
    if form == "jsonl":
        stream.writelines(f"{record}\n" for record in records)
    else:
        stream.write("[")
        stream.writelines(f"{',' if n else ''}\n{record}" for n, record in enumerate(records))
        stream.write("\n]\n")


def _guarded(cell: Any) -> Any:
    if cell.__class__ is float or cell.__class__ is int:
        return cell
    text = cell_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _json_value(cell: Any) -> Any:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, Decimal):
        exact = int(cell) if cell == cell.to_integral_value() else float(cell)
        return exact if Decimal(str(exact)) == cell else str(cell)
    return cell_text(cell)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_json_value)


def _to_json(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except (ValueError, TypeError):
        return _ENCODER.encode(_jsonable(value))


def _jsonable(value: Any) -> Any:
    """JSON has no NaN, and its keys are texts."""
    if isinstance(value, dict):
        return {cell_text(key): _jsonable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    import pyarrow.parquet as pq

    schema = pa.schema(map(pa.Field.with_name, schema, distinct_names(schema.names)))
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for rows in filter(None, batches):
            columns = [
                [cell if cell is None else cell_text(cell) for cell in cells]
                if pa.types.is_string(field.type)
                else cells
                for field, cells in zip(schema, zip(*rows, strict=True), strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))
