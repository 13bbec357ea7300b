"""`predict --file`: the user's table back, every row and column in order, with its moods."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from weibo_mood.errors import InputError
from weibo_mood.progress import log, progress
from weibo_mood.stages.ingest import xlsx
from weibo_mood.stages.ingest.columns import COUNTS, find_details
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Batch, Table
from weibo_mood.stages.ingest.writer import cell_text, form_of, python_rows, write_rows

_COUNT = re.compile(r"0|[1-9][0-9]{0,9}")
# A column of any other kind, or mix of kinds, is text in Parquet.
_PARQUET_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({date}): pa.date32(),
    frozenset({datetime}): pa.timestamp("us"),
}


class ScoresColumns(Protocol):
    def columns(
        self, texts: list[str], advance: Callable[[int], object] | None = None
    ) -> pa.Table: ...


@dataclass
class _Survey:
    rows: int
    fields: dict[int, pa.Field]


def check_output(source: Path, out: Path | None) -> None:
    """Refuse, before any work, what would fail or do harm at its end."""
    Source(source)
    if out is None:
        return
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name, such as moods.xlsx.")
    form_of(out)
    if out.exists() and out.samefile(source):
        raise InputError(f"{out} is the input, and would be overwritten. Give --out another name.")
    # On a shared or Mac disk, a lock shows only as the note that Excel or LibreOffice leaves.
    for note in (f"~${out.name}", f".~lock.{out.name}#"):
        if out.exists() and os.path.exists(out.with_name(note)):  # noqa: PTH110  Never raises.
            raise InputError(
                f"{out} is open in Excel or another spreadsheet. Close it, or give --out another "
                f"name. If it isn't open, delete {note} beside it."
            )
    try:
        if out.exists():
            out.open("r+b").close()
        folder = next(folder for folder in out.absolute().parents if folder.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"{out} can't be written ({error.strerror}). Close it if Excel has it open, or give "
            "--out another name."
        ) from None


def predict_file(
    scorer: ScoresColumns,
    source: Path,
    out: Path | None,
    read_options: ReadOptions = ReadOptions(),  # noqa: B008  It is frozen.
    as_json: bool = False,
) -> int:
    """Write to `out`, or else to stdout as CSV or JSON. Returns the number of rows."""
    check_output(source, out)
    form = form_of(out) if out else "json" if as_json else "csv"
    table = read_table(source, read_options)
    survey = _survey(table, form)
    added = scorer.columns([""], advance=lambda _: None).schema
    fields = [*_set_aside(list(survey.fields.values()), added.names), *added]
    whole_rows = len(survey.fields) == len(table.header)
    details = find_details(table.header) if form == "xlsx" else {}
    counts = [index for name in COUNTS for index, _ in details.get(name, [])]

    def scored() -> Iterator[Sequence[Sequence[Any]]]:
        with progress(f"Scoring {table.name}", survey.rows) as advance:
            for batch in _batches(table):
                moods = python_rows(scorer.columns(batch.texts, advance=advance))
                rows = batch.rows
                if counts:
                    rows = [_with_numbers(row, counts) for row in rows]
                if not whole_rows:
                    rows = [[row[index] for index in survey.fields] for row in rows]
                yield [(*row, *mood) for row, mood in zip(rows, moods, strict=True)]

    write_rows(pa.schema(fields), scored(), out, form)
    return survey.rows


def _batches(table: Table) -> Iterator[Batch]:
    # In a lone column an empty row is an empty text, and the rows below must keep their places.
    return table.batches(keep_gaps=len(table.header) == 1)


def _with_numbers(row: Sequence[Any], counts: list[int]) -> list[Any]:
    """A CSV's counts as numbers, so that a workbook sorts by them."""
    cells = list(row)
    for index in counts:
        if isinstance(cells[index], str) and _COUNT.fullmatch(cells[index]):
            cells[index] = int(cells[index])
    return cells


def _survey(table: Table, form: str) -> _Survey:
    """A quick first pass, so that a fault in the last row is met before hours of scoring."""
    rows = 0
    kinds: list[set[type]] = [set() for _ in table.header]
    unused = {index for index, name in enumerate(table.header) if not name.strip()}
    for batch in _batches(table):
        rows += len(batch.rows)
        unused = {index for index in unused if not any(map(cell_text, batch.column(index)))}
        if form == "xlsx":
            _check_fits_workbook(table, batch, rows)
        elif form == "parquet" and table.schema is None:
            for index, found in enumerate(kinds):
                found.update(_kind(cell) for cell in batch.column(index) if cell is not None)
    fields = table.schema or [
        pa.field(name, _parquet_type(found))
        for name, found in zip(table.header, kinds, strict=True)
    ]
    unused.discard(table.text_column)
    return _Survey(rows, {i: field for i, field in enumerate(fields) if i not in unused})


def _check_fits_workbook(table: Table, batch: Batch, rows_so_far: int) -> None:
    if rows_so_far > xlsx.MOST_ROWS:
        raise xlsx.too_much(table.name)
    for number, row in zip(batch.numbers, batch.rows, strict=True):
        if max(map(len, map(cell_text, row))) > xlsx.LONGEST_CELL:
            raise xlsx.too_much(table.at(number))


class _LongInt:
    """The kind of a whole number that a float would round."""


def _kind(cell: Any) -> type:
    if cell.__class__ is int and abs(cell) >= 2**53:
        return _LongInt if abs(cell) < 2**63 else str
    return cell.__class__


def _parquet_type(kinds: set[type]) -> pa.DataType:
    if kinds and kinds <= {int, _LongInt}:
        return pa.int64()
    return _PARQUET_TYPES.get(frozenset(kinds), pa.string())


def _set_aside(fields: list[pa.Field], added: list[str]) -> list[pa.Field]:
    """An input column with the name of one of ours keeps its cells as input_<name>."""
    ours = {name.casefold() for name in added}
    taken = ours | {field.name.casefold() for field in fields}
    renamed = []
    for field in fields:
        name = field.name
        if name.strip().casefold() in ours:
            name = name.strip()
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
            log.info("The input's column %s is kept as %s.", field.name, name)
        renamed.append(field.with_name(name))
    return renamed
