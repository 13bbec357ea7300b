"""CSV, TSV and plain lines."""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import grid, limits
from weibo_mood.stages.ingest.columns import count_known, predicted_labels
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Row, Table
from weibo_mood.stages.ingest.writer import unguarded

_SEPARATORS = ",\t;|"
# No decoded line holds half a surrogate pair, so with this separator each row is one cell.
_ONE_COLUMN = "\ud800"
_TABLE_SUFFIXES = {".csv", ".tsv"}
_LABEL_BY_SUFFIX = {".pos": "positive", ".neg": "negative"}
_SAMPLE_LINES = 300
_SEPARATOR_HINT = re.compile(r'"?sep=.?"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False

    def reader(self, lines: Iterator[str], strict: bool) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )


def read_delimited(source: Source, options: ReadOptions) -> Table:
    if source.suffix in _LABEL_BY_SUFFIX:
        return replace(_plain_lines(source), label=_LABEL_BY_SUFFIX[source.suffix])
    with closing(_lines(source)) as lines:
        start = list(islice(lines, _SAMPLE_LINES))
    dialect, layout, sample = _recognise(start, options.text_column, source.suffix)
    if layout is None:
        tabular = dialect.separator == "\t" and all(len(cells) > 1 for _, cells in sample)
        if source.suffix in _TABLE_SUFFIXES or tabular or options.text_column not in (None, "text"):
            raise grid.no_text_column(source.name, sample, options.text_column)
        return _plain_lines(source)
    if len(layout.header) == 1:
        dialect = _Dialect(_ONE_COLUMN, quoted=source.suffix in _TABLE_SUFFIXES)
    elif dialect.separator == "\t":
        dialect = replace(dialect, quoted=_tabs_are_quoted(source, layout))
    elif layout.header_row and all(name[:1] == " " for name in layout.header[1:]):
        dialect = replace(dialect, padded=True)
        layout = grid.find_header(_sample(start, dialect), options.text_column) or layout
    rows = partial(_unguarded_rows if predicted_labels(layout.header) else _rows, source, dialect)
    return grid.table_of(source.name, rows, layout, options, "line")


def _recognise(
    start: list[str], chosen: str | None, suffix: str
) -> tuple[_Dialect, grid.Layout | None, grid.Sample]:
    """The separator is the one under which a header, or else a known layout, appears."""
    samples = {_Dialect(mark): _sample(start, _Dialect(mark)) for mark in _SEPARATORS}
    headers = {
        dialect: layout
        for dialect, sample in samples.items()
        if (layout := grid.find_header(sample, chosen))
        and (suffix in _TABLE_SUFFIXES or not layout.rows_above or count_known(layout.header) > 1)
    }
    if headers:
        best = max(headers, key=lambda d: (count_known(headers[d].header), len(headers[d].header)))
        return best, headers[best], samples[best]
    tabs = _Dialect("\t", quoted=False)
    samples[tabs] = _sample(start, tabs)

    def rows_divided(dialect: _Dialect) -> tuple[float, bool]:
        rows = [cells for _, cells in samples[dialect]]
        return sum(len(cells) > 1 for cells in rows) / max(len(rows), 1), dialect.separator == "\t"

    likeliest = sorted(samples, key=rows_divided, reverse=True)
    for dialect in likeliest:
        may_be_prose = suffix not in _TABLE_SUFFIXES and dialect.separator != "\t"
        if layout := grid.without_header(samples[dialect], chosen, may_be_prose):
            return dialect, layout, samples[dialect]
    return likeliest[0], None, samples[likeliest[0]]


def _sample(lines: list[str], dialect: _Dialect) -> grid.Sample:
    rows: list[Row] = []
    reader, number = dialect.reader(iter(lines), strict=False), 1
    with suppress(csv.Error):  # The real pass reports it, with its line.
        for cells in reader:
            rows.append((number, cells[: limits.COLUMNS + 1]))
            number = reader.line_num + 1
    if len(lines) == _SAMPLE_LINES and len(rows) > 1:
        rows.pop()  # It may go on in the next line.
    return grid.sample_of(iter(rows))


def _tabs_are_quoted(source: Source, layout: grid.Layout) -> bool:
    """Excel quotes the texts of a TSV; most programs don't, and a text may start with a quote."""
    has_quotes = False
    for line in islice(_lines(source), layout.header_row, None):
        if line.count("\t") != len(layout.header) - 1 and line.strip():
            return True
        has_quotes = has_quotes or '"' in line
    if not has_quotes:
        return True
    spanning = None
    try:
        for number, cells in _rows(source, _Dialect("\t")):
            if spanning is None and any("\n" in cell and "\t" in cell for cell in cells):
                spanning = number
    except InputError:
        return False
    if spanning:
        raise InputError(
            f"{source.name}, line {spanning} opens a quotation mark that a later line closes, so "
            "those lines may be one row or several. Remove the mark, or save the file as CSV."
        )
    return True


def _lines(source: Source) -> Generator[str, None, None]:
    lines = source.lines()
    for first in lines:
        first = first.lstrip("\ufeff")
        yield "\n" if _SEPARATOR_HINT.fullmatch(first) else first
        yield from lines


def _rows(source: Source, dialect: _Dialect) -> Iterator[Row]:
    reader, number = dialect.reader(_lines(source), strict=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source.name}, line {number} has a quotation mark that isn't closed where its cell "
            f'ends ({error}). Put the whole text in quotation marks, and write one inside it as "".'
        ) from None


def _unguarded_rows(source: Source, dialect: _Dialect) -> Iterator[Row]:
    for number, cells in _rows(source, dialect):
        yield number, [unguarded(cell) for cell in cells]


def _plain_lines(source: Source) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(_lines(source), 1):
            yield number, (line.rstrip("\r\n"),) if line.strip() else ()

    if not any(cells for _, cells in rows()):
        raise grid.no_text_column(source.name, [], None)
    return Table(source.name, ["text"], 0, rows, "line")
