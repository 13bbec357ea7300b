"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import grid
from weibo_mood.stages.ingest.columns import listed, plain
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Row, Table, check_width


def read_workbook(source: Source, options: ReadOptions) -> Table:
    try:
        with source.seekable() as file:
            _check_size(source, file)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as workbook:
                return _choose_sheet(source.name, workbook, options)
    except PasswordError:
        raise InputError(f"{source.name} has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"{source.name} has a sheet that spans too many cells ({error}). Clear the stray "
                "cells far from its table, or save the table as CSV."
            ) from None
        raise InputError(
            f"{source.name} is damaged or is no workbook ({error}). Save it again as .xlsx or "
            "CSV; if it is an archive, unpack it."
        ) from None


def choose_sheet(file: str, names: list[str], chosen: str) -> str:
    for name in sorted(names, key=lambda name: name != chosen):
        if plain(name) == plain(chosen):
            return name
    raise InputError(
        f"{file} has no sheet {chosen}. Its sheets are: {listed(names)}. Name one with --sheet."
    )


def _choose_sheet(file: str, workbook: CalamineWorkbook, options: ReadOptions) -> Table:
    """The one named, or else the one visible sheet that has a text column."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet:
        names = [choose_sheet(file, [sheet.name for sheet in sheets], options.sheet)]
    else:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    loaded = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    samples = {}
    for name, sheet in loaded.items():
        check_width(file, sheet.width)
        if sample := grid.sample_of(_rows(sheet)):
            samples[name] = sample
    for find in (grid.find_header, grid.without_header):
        layouts = {
            name: layout
            for name, sample in samples.items()
            if (layout := find(sample, options.text_column))
            and (sample[-1][0] > layout.header_row or len(samples) == 1)
        }
        if len(layouts) > 1:
            raise InputError(
                f"{file} has texts on several sheets: {listed(list(layouts))}. "
                "Name one with --sheet."
            )
        for name, layout in layouts.items():
            where = f"{file} (sheet {name})" if len(sheets) > 1 else file
            return grid.table_of(where, partial(_rows, loaded[name]), layout, options, "row")
    fullest = max(samples, key=lambda name: loaded[name].height * loaded[name].width, default="")
    where = f"{file} (sheet {fullest} of {listed(list(samples))})" if len(samples) > 1 else file
    raise grid.no_text_column(where, samples.get(fullest, []), options.text_column)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
        yield number, [cell if cell.__class__ is str else _as_shown(cell) for cell in cells]


def _as_shown(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _check_size(source: Source, file: BinaryIO) -> None:
    if not source.head.startswith(b"PK"):
        source.check_unpacked(file.seek(0, 2), held_whole=True)
        return
    with zipfile.ZipFile(file) as archive:
        source.check_unpacked(sum(part.file_size for part in archive.infolist()), held_whole=True)
