"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import grid, limits
from weibo_mood.stages.ingest.columns import find_text, listed, names_text
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.table import Row, Table, check_width
from weibo_mood.stages.ingest.workbook import choose_sheet

Records = Callable[[], Iterator[tuple[int, Any]]]

_LINES_SUFFIXES = {".jsonl", ".ndjson"}
# Strict mode would refuse a raw tab or line break in a text.
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_RECORDS_SAMPLED = 100


def read_json(source: Source, options: ReadOptions) -> Table:
    if _is_json_lines(source):
        return _table_of(source.name, partial(_json_lines, source), options, "line")
    document = _parse(source.document().lstrip("\ufeff"), source.name, 1)
    records = _records_in(source.name, document, options)
    if records and all(isinstance(record, list) for record in records):
        rows = partial(enumerate, records, 1)
        sample = grid.sample_of(rows())
        chosen = options.text_column
        layout = grid.find_header(sample, chosen) or grid.without_header(sample, chosen)
        if layout is None:
            raise grid.no_text_column(source.name, sample, chosen)
        return grid.table_of(source.name, rows, layout, options, "record")
    return _table_of(source.name, partial(enumerate, records, 1), options, "record")


def _is_json_lines(source: Source) -> bool:
    start = source.start(limits.ROW_CHARACTERS).lstrip("\ufeff").strip()
    first, *rest = re.split(r"[\r\n]", start, maxsplit=1)
    if first.startswith("[") or first.strip() == "{":
        return False
    return source.suffix in _LINES_SUFFIXES or (bool(rest) and first.rstrip().endswith("}"))


def _json_lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if record := line.lstrip("\ufeff").strip():
            yield number, _parse(record, source.name, number)


def _parse(text: str, file: str, first_line: int) -> Any:
    if _SURROGATE.search(text):  # Weibo cuts texts in mid-emoji, and half an emoji can't be stored.
        text = _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
    try:
        value = _DECODER.decode(text)
        if text.count("[") + text.count("{") > limits.NESTING and _is_too_deep(value):
            raise RecursionError
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file}, line {first_line + error.lineno - 1} is not valid JSON at character "
            f"{error.colno} ({error.msg}). Correct it there, or export the file again."
        ) from None
    except RecursionError:
        raise InputError(
            f"{file}, line {first_line} starts JSON that nests deeper than the limit of "
            f"{limits.NESTING} levels. Keep only the fields that you need."
        ) from None
    except ValueError:
        raise InputError(
            f"{file}, line {first_line} starts JSON with a number of thousands of digits. "
            "Put it in quotation marks."
        ) from None
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if inner.__class__ is dict or inner.__class__ is list
        ]
    return bool(level)


def _records_in(file: str, document: Any, options: ReadOptions) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = dict(_lists_of_objects(document, ""))
    if options.sheet:
        return lists[choose_sheet(file, list(lists), options.sheet)]
    with_texts = [
        path
        for path, records in lists.items()
        if any(
            names_text(key, options.text_column)
            for record in records[:_RECORDS_SAMPLED]
            if isinstance(record, dict)
            for key in record
        )
    ]
    if len(with_texts) > 1:
        raise InputError(
            f"{file} has texts in several lists: {listed(with_texts)}. Name one with --sheet."
        )
    if with_texts:
        return lists[with_texts[0]]
    if any(names_text(key, options.text_column) for key in document):
        return _from_columns(document) or [document]
    if document and all(isinstance(value, dict) for value in document.values()) and not lists:
        return list(document.values())
    return max(lists.values(), key=len, default=[document])


def _lists_of_objects(holder: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in holder.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _lists_of_objects(value, f"{prefix}{key}.")


def _from_columns(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """pandas writes {column: {row: cell}} unless told otherwise; others write {column: [cell]}."""
    if not all(isinstance(cells, list | dict) for cells in document.values()):
        return None
    records: dict[str, dict[str, Any]] = {}
    for name, cells in document.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records.setdefault(str(row), {})[name] = cell
    return list(records.values())


def _table_of(file: str, records: Records, options: ReadOptions, unit: str) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if isinstance(record, dict):
                yield number, record
            elif record is None or isinstance(record, str):
                yield number, {"text": record}
            else:
                raise InputError(
                    f"{file}, {unit} {number} is neither an object nor a text. Write each row as "
                    '{"text": "…"}.'
                )

    keys: dict[str, Any] = {}
    for _, record in objects():  # Any record may bring a new field.
        if not record.keys() <= keys.keys():
            keys |= dict.fromkeys(record)
            check_width(file, len(keys))
    if not keys:
        raise grid.no_text_column(file, [], None)
    header = list(keys)

    def rows() -> Iterator[Row]:
        for number, record in objects():
            yield number, list(map(record.get, header))

    return Table(file, header, find_text(file, header, options.text_column), rows, unit)
