"""From rows of cells, as in a CSV or a sheet, to a table: where the header is, if there is one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.progress import log
from weibo_mood.stages.ingest.columns import count_known, find_text, listed, names_text
from weibo_mood.stages.ingest.label_sets import KNOWN_WORDS, is_number, normal_label
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.table import Row, Table, as_text, check_width

Sample = list[tuple[int, list[str]]]

_SAMPLE_ROWS = 200
_ROWS_ABOVE_HEADER = 20
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Layout:
    header: list[str]
    # The number of the header's row, or 0 where the file has none and the names are ours.
    header_row: int = 0
    rows_above: int = 0


def sample_of(rows: Iterator[Row]) -> Sample:
    """The first rows that aren't empty, as text."""
    texts = ((number, [as_text(cell) for cell in cells]) for number, cells in rows)
    return list(islice((row for row in texts if _filled(row[1])), _SAMPLE_ROWS))


def find_header(sample: Sample, chosen: str | None) -> Layout | None:
    """The row that names the text column. Only titles and notes may stand above it."""
    best, best_rank = None, (0, 0)
    for position, (number, cells) in enumerate(sample[: _ROWS_ABOVE_HEADER + 1]):
        names = [cell for cell in cells if len(cell) <= _LONGEST_NAME]
        if not any(names_text(name, chosen) for name in names):
            continue
        known, width = count_known(names), _filled(cells)
        above = [row for _, row in sample[:position] if not row[0].startswith("#")]
        if width == 1:  # Among one-column rows, a text that reads 评论 is no header.
            plausible = len(above) <= 1 or bool(chosen)
        else:
            plausible = known > 1 or all(_filled(row) < width for row in above)
        rank = (1 + (width > 1), known)
        if plausible and rank > best_rank:
            best, best_rank = Layout(cells, number, position), rank
    return best


def without_header(sample: Sample, chosen: str | None, may_be_prose: bool = False) -> Layout | None:
    """Columns by number if the user counts them, or a text beside what is plainly a label."""
    if not sample:
        return None
    if chosen:
        width = max(len(cells) for _, cells in sample)
        numbers = [str(number + 1) for number in range(width)]
        return Layout(numbers) if chosen in numbers else None
    if any(len(cells) != 2 for _, cells in sample):
        return None
    labelled = [_are_labels([cells[side] for _, cells in sample], may_be_prose) for side in (0, 1)]
    if sum(labelled) != 1:
        return None
    return Layout(["label", "text"] if labelled[0] else ["text", "label"])


def no_text_column(name: str, sample: Sample, chosen: str | None) -> InputError:
    if not sample:
        return InputError(f"{name} is empty. Export it again.")
    rows = [cells for _, cells in sample[:_ROWS_ABOVE_HEADER]]
    usual_width = median_high(map(_used_width, rows))
    header = next(cells for cells in rows if _used_width(cells) >= usual_width)
    return InputError(
        f"{name} has no {f'column {chosen}' if chosen else 'text column'}. Its columns are: "
        f"{listed(header)}. Name one with --text-column; if the file has no header, give the "
        "column's number."
    )


def table_of(
    name: str, rows: Callable[[], Iterator[Row]], layout: Layout, options: ReadOptions, unit: str
) -> Table:
    header, width = layout.header, len(layout.header)
    check_width(name, width)
    text_column = find_text(name, header, options.text_column)
    text_name = header[text_column] if layout.header_row and _filled(header) > 1 else None
    if layout.rows_above:
        log.info("%s: the header is %s %d; skipped what is above.", name, unit, layout.header_row)

    def fitted(number: int, cells: Sequence[Any]) -> Sequence[Any]:
        if any(as_text(cell).strip() for cell in cells[width:]):
            raise InputError(
                f"{name}, {unit} {number} has {len(cells)} cells, but the table has {width} "
                "columns. Put quotation marks round a text that holds the separator."
            )
        if len(cells) <= text_column:
            raise InputError(
                f"{name}, {unit} {number} ends before its text. Complete or remove it, or put "
                "quotation marks round a text that holds a line break."
            )
        return [*cells[:width], *[None] * (width - len(cells))]

    def body() -> Iterator[Row]:
        for number, cells in rows():
            if number <= layout.header_row:
                continue
            text = cells[text_column] if len(cells) == width else None
            usual = isinstance(text, str) and text != text_name and text.strip()
            if usual or (width == 1 and text == ""):  # A text given as "" is a row.
                yield number, cells
            elif not any(as_text(cell).strip() for cell in cells):
                yield number, ()
            elif not (text_name and _repeats(cells, header)):
                yield number, fitted(number, cells)

    return Table(name, header, text_column, body, unit)


def _repeats(cells: Sequence[Any], header: list[str]) -> bool:
    """Files that were joined, or appended to, have their header again further down."""
    return [as_text(cell).lstrip("\ufeff") for cell in cells] == header


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _used_width(cells: Sequence[str]) -> int:
    return max(position for position, cell in enumerate(cells, 1) if cell.strip())


def _are_labels(cells: list[str], may_be_prose: bool) -> bool:
    labels = [normal_label(cell) or "" for cell in cells]
    distinct = set(labels) - {""}
    if distinct and distinct <= KNOWN_WORDS:
        return True
    if all(is_number(label) and len(label) <= 2 for label in distinct):
        return bool(distinct) and (len(distinct) < len(labels) or distinct <= {"-1", "0", "1"})
    # A header's word would not come again below it.
    return not may_be_prose and labels.count(labels[0]) > 1 and len(distinct) * 4 <= len(labels)
