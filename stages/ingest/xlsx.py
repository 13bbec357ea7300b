"""A workbook out: every text a text cell, and every long number too, for Excel keeps 15 digits."""

import math
import tempfile
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.times import BEIJING
from weibo_mood.stages.ingest.writer import Batches, cell_text

MOST_ROWS = 1_048_575
LONGEST_CELL = 32_767

# From here on Excel shows a number as 1.23457E+11, and saves it so in a CSV.
_LONG_NUMBER = 10**11
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_COLUMN_WIDTHS = (9, 60)


def too_much(what: str) -> InputError:
    return InputError(
        f"{what} doesn't fit a workbook, which holds {MOST_ROWS:,} rows and {LONGEST_CELL:,} "
        "characters in a cell. Write a .csv or .parquet file instead."
    )


def write_xlsx(path: Path, names: list[str], batches: Batches) -> None:
    with tempfile.TemporaryDirectory(prefix="weibo-mood-", ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        with path.open("wb") as file, xlsxwriter.Workbook(file, options) as workbook:
            sheet = _Sheet(workbook)
            later = iter(batches)
            first = next(later, [])
            sheet.start(names, first[:100])
            for number, row in enumerate(chain(first, chain.from_iterable(later)), 1):
                if number > MOST_ROWS:
                    raise too_much(f"Row {number:,}")
                for column, cell in enumerate(row):
                    if cell is not None and cell != "":
                        sheet.write(number, column, cell)


class _Sheet:
    def __init__(self, workbook: xlsxwriter.Workbook) -> None:
        self._sheet = workbook.add_worksheet()
        self._bold = workbook.add_format({"bold": True})
        # In a cell formatted as text, even an edit doesn't make a formula or round an id.
        self._text = workbook.add_format({"num_format": "@"})
        self._times = {
            kind: workbook.add_format({"num_format": pattern})
            for kind, pattern in _TIME_FORMATS.items()
        }

    def start(self, names: list[str], sample: Sequence[Sequence[Any]]) -> None:
        self._sheet.freeze_panes(1, 0)
        narrowest, widest = _COLUMN_WIDTHS
        for column, cells in enumerate(zip(names, *sample, strict=True)):
            # GB18030 takes two bytes for a character that is two columns wide.
            width = max(len(cell_text(cell)[:widest].encode("gb18030")) for cell in cells)
            self._sheet.set_column(column, column, min(max(width + 2, narrowest), widest))
            self._write_text(0, column, names[column], self._bold)

    def write(self, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, str):
            self._write_text(row, column, cell, self._text)
        elif isinstance(cell, bool):
            self._sheet.write_boolean(row, column, cell)
        elif isinstance(cell, float) and math.isnan(cell):
            return
        elif isinstance(cell, int | float | Decimal) and -_LONG_NUMBER < cell < _LONG_NUMBER:
            self._sheet.write_number(row, column, cell)
        elif isinstance(cell, date | time | timedelta) and getattr(cell, "year", 1900) >= 1900:
            if isinstance(cell, datetime) and cell.tzinfo:
                cell = cell.astimezone(BEIJING).replace(tzinfo=None)
            style = next(style for kind, style in self._times.items() if isinstance(cell, kind))
            self._sheet.write_datetime(row, column, cell, style)
        else:
            whole = isinstance(cell, float) and cell.is_integer()
            self._write_text(row, column, cell_text(int(cell) if whole else cell), self._text)

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        if len(text) > LONGEST_CELL:
            raise too_much(f"Row {row:,}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take it for its own markup, and write it unescaped.
            self._sheet.write_rich_string(row, column, "<", "r", text[2:], style)
        else:
            self._sheet.write_string(row, column, text, style)
