"""What the reader makes of any file: a header, and rows of cells as the file had them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import limits

# A row's number as its user would count it, and its cells. An empty row has no cells.
Row = tuple[int, Sequence[Any]]

_BATCH_CELLS = 100_000
_BATCH_CHARACTERS = 8_000_000


@dataclass
class Batch:
    numbers: list[int]
    rows: list[Sequence[Any]]
    texts: list[str]

    def column(self, index: int) -> list[Any]:
        return [row[index] for row in self.rows]


@dataclass
class Table:
    """`rows` starts a new pass each time. Its rows are as wide as the header, or empty."""

    name: str
    header: list[str]
    text_column: int
    rows: Callable[[], Iterator[Row]]
    unit: str = "row"
    schema: pa.Schema | None = None
    # The label that the file's name gives to all its rows.
    label: str | None = None

    def __post_init__(self) -> None:
        check_width(self.name, len(self.header))

    def at(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def batches(self, keep_gaps: bool = False) -> Iterator[Batch]:
        """Rows a few thousand at a time. `keep_gaps` keeps the empty rows between others."""
        most_rows = _BATCH_CELLS // max(len(self.header), 5)
        batch, characters, found = Batch([], [], []), 0, False
        for number, cells in self._filling_gaps() if keep_gaps else self.rows():
            if not cells:
                continue
            text = cells[self.text_column]
            if text.__class__ is not str or len(text) > limits.TEXT_CHARACTERS:
                text = self._checked_text(text, number)
            batch.numbers.append(number)
            batch.rows.append(cells)
            batch.texts.append(text)
            characters += len(text)
            if len(batch.texts) == most_rows or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters, found = Batch([], [], []), 0, True
        if batch.rows:
            yield batch
        elif not found:
            raise InputError(f"{self.name} has a header but no rows. Export it again.")

    def _filling_gaps(self) -> Iterator[Row]:
        gap = 0
        for number, cells in self.rows():
            if cells:
                for missing in range(number - gap, number):
                    yield missing, [None] * len(self.header)
                yield number, cells
            gap = 0 if cells else gap + 1

    def _checked_text(self, cell: Any, number: int) -> str:
        if isinstance(cell, list | dict | bytes):
            raise InputError(
                f"{self.at(number)}: {self.header[self.text_column]} holds a list, an object or "
                "bytes, not a text. Name another column with --text-column."
            )
        text = as_text(cell)
        if len(text) > limits.TEXT_CHARACTERS:
            raise InputError(
                f"{self.at(number)} has a text of {len(text):,} characters, and the limit is "
                f"{limits.TEXT_CHARACTERS:,}. Shorten it, or close its quotation marks."
            )
        return text


def as_text(cell: Any) -> str:
    """A cell as its user sees it: Excel stores 3 as 3.0."""
    if cell.__class__ is str:
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Keep only the columns that you need."
        )
