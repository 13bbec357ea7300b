"""What a file says about each text besides its label: id, parent, time, counts, link, author."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import time
from functools import cached_property
from typing import Any

import pyarrow as pa

from weibo_mood.stages.ingest import ids
from weibo_mood.stages.ingest.columns import COUNTS, find_details, plain
from weibo_mood.stages.ingest.naming import SPLITS
from weibo_mood.stages.ingest.table import Batch, Table, as_text
from weibo_mood.stages.ingest.times import TimeReader
from weibo_mood.warehouse.schemas import TIME
from weibo_mood.weibo_ids import time_of

_EMPTY = {"", "无", "-", "nan", "NaN", "None", "null", "NULL"}
_COUNT = re.compile(r"(\d{1,15}(?:\.\d+)?(?:e\+?0?\d)?)(万|w|亿|k|千)?\+?")
_COUNT_UNITS = {None: 1, "k": 1e3, "千": 1e3, "万": 1e4, "w": 1e4, "亿": 1e8}
# In place of a zero, Weibo's pages show the button's name.
_BUTTONS = {"赞", "转发", "评论", "回复"}
_ROUNDED_TO_ZERO = "and the ids below it all end in 0, so a spreadsheet has rounded them"
_CLOCK_ONLY = re.compile(r"\s*\d\d?:\d\d(:\d\d)?\s*")

Texts = list[str | None]


class DetailReader:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = {
            detail: [(index, inner) for index, inner in found if index != table.text_column]
            for detail, found in find_details(table.header).items()
        }
        self._times = TimeReader(self._time_column)
        self._unread: Counter[str] = Counter()
        self._first_unread: dict[str, str] = {}

    def read(self, batch: Batch) -> dict[str, Any]:
        """Columns of the warehouse's `texts`, and `weibo_id`; those the file lacks are left out."""
        found = self._identities(batch)
        for detail in ("topic", "author"):
            if self._columns[detail]:
                found[detail] = self._texts(detail, batch)
        for detail in COUNTS:
            if self._columns[detail]:
                found[detail] = self._counts(detail, batch)
        if self._columns["time"] or self._columns["date"]:
            found["time"] = self._time_array(batch, found.get("weibo_id"))
        if self._columns["split"]:
            splits = self._texts("split", batch)
            found["published_split"] = [SPLITS.get((split or "").lower()) for split in splits]
        return found

    def notes(self) -> list[str]:
        return [
            f"{self._first_unread[problem]} {problem}. "
            f"{rows:,} such {'row is' if rows == 1 else 'rows are'} kept, without that value."
            for problem, rows in self._unread.items()
        ]

    @cached_property
    def _are_comments(self) -> bool:
        names = [plain(name) for name in self._table.header]
        if self._columns["comment_id"] or "commentuser" in names:
            return True
        if names[self._table.text_column].startswith(("评论", "評論", "comment")):
            return True
        if not (self._columns["id"] and self._columns["post_id"]):
            return False
        first = next(self._table.batches())  # Two Weibo ids: its own, and its post's.
        pairs = zip(*(self._texts(detail, first) for detail in ("id", "post_id")), strict=True)
        return any(
            ids.weibo_ids([own for own, post in pairs if own != (ids.from_bid(post) or post)])
        )

    def _identities(self, batch: Batch) -> dict[str, Any]:
        present = {detail for detail, columns in self._columns.items() if columns}
        if present.isdisjoint(["id", "comment_id", "post_id", "bid", "parent", "link"]):
            return {}
        if self._are_comments:
            own = self._ids("comment_id" if "comment_id" in present else "id", batch)
            parents = self._ids("post_id" if "post_id" in present else "parent", batch)
            mids, linked = ids.weibo_ids(own), ids.weibo_ids(parents)
            kinds: Texts = ["comment"] * len(own)
        else:
            own = self._ids("post_id" if "post_id" in present else "id", batch, or_bid=True)
            parents = self._ids("parent", batch)
            mids = linked = ids.weibo_ids(own)
            kinds = [mid and "post" for mid in mids]
        if ids.look_rounded(own):
            for id, number in zip(own, batch.numbers, strict=True):
                self._note(_ROUNDED_TO_ZERO, id or "", number)
            own = [None] * len(own)
        links = list(map(ids.link_for, linked, self._texts("link", batch)))
        return {"id": own, "weibo_id": mids, "kind": kinds, "parent": parents, "link": links}

    def _ids(self, detail: str, batch: Batch, or_bid: bool = False) -> Texts:
        found = self._texts(detail, batch)
        if detail == "post_id":
            found = [ids.from_bid(id) or id for id in found]
        if or_bid:  # A bid survives the spreadsheet that rounds the number.
            found = [
                id
                if id and id.isdigit() and len(id) == 16 and id[-1] != "0"
                else ids.from_bid(bid) or id
                for id, bid in zip(found, self._texts("bid", batch), strict=True)
            ]
        for row, id in enumerate(found):
            if id and not id.isdigit():
                found[row] = None if ids.is_rounded(id) else ids.bare(id)
                if found[row] is None:
                    column = self._table.header[self._columns[detail][0][0]].strip()
                    problem = f"in {column} is an id that a spreadsheet has rounded"
                    self._note(problem, id, batch.numbers[row])
        return found

    def _counts(self, detail: str, batch: Batch) -> list[int | None]:
        return [
            int(text)
            if text and text.isdecimal() and len(text) < 16
            else self._spelt_count(detail, text, number)
            for text, number in zip(self._texts(detail, batch), batch.numbers, strict=True)
        ]

    def _spelt_count(self, detail: str, text: str | None, number: int) -> int | None:
        if text is None:
            return None
        if text in _BUTTONS:
            return 0
        tidy = re.sub(r"[, ](?=\d{3})| ", "", unicodedata.normalize("NFKC", text[:40]).lower())
        # 1.000 may be a thousand.
        if (found := _COUNT.fullmatch(tidy)) and not re.fullmatch(r"[1-9]\d{0,2}\.000", tidy):
            count = float(found[1]) * _COUNT_UNITS[found[2]]
            if count < 1e15 and (found[2] or count.is_integer()):
                return round(count)
        self._note(f"is not a number of {detail}", text, number)
        return None

    def _time_array(self, batch: Batch, weibo_ids: Texts | None) -> pa.Array:
        cells = self._time_cells(batch)
        seconds = [self._times.seconds(cell) for cell in cells]
        for row in (row for row, found in enumerate(seconds) if found is None):
            written = as_text(cells[row]).strip()
            if written in _EMPTY:
                continue
            if weibo_ids and (id := weibo_ids[row]):  # 5分钟前 and 07月31日 lack what the id has.
                seconds[row] = time_of(id)
            else:
                self._note(
                    "is not a time with a year, such as 2024-03-25 18:30",
                    written,
                    batch.numbers[row],
                )
        return pa.array([found and round(found * 1e6) for found in seconds], pa.int64()).cast(TIME)

    def _time_cells(self, batch: Batch) -> list[Any]:
        clocks, days = self._cells("time", batch), self._cells("date", batch)
        if not self._columns["date"]:
            return clocks
        return [
            f"{as_text(day).removesuffix(' 00:00:00')} {clock}"
            if isinstance(clock, time) or _CLOCK_ONLY.fullmatch(as_text(clock))
            else clock or day
            for clock, day in zip(clocks, days, strict=True)
        ]

    def _time_column(self) -> Iterator[tuple[str, Any]]:
        for batch in self._table.batches():
            yield from zip(map(self._table.at, batch.numbers), self._time_cells(batch), strict=True)

    def _cells(self, detail: str, batch: Batch) -> list[Any]:
        """Each row's cell from the best column in which the row has one."""
        cells: list[Any] = [None] * len(batch.rows)
        for rank, (index, inner) in enumerate(self._columns[detail]):
            others = batch.column(index)
            if inner:
                others = [cell.get(inner) if isinstance(cell, dict) else None for cell in others]
            if rank:
                others = [b if a is None else a for a, b in zip(cells, others, strict=True)]
            cells = others
            if None not in cells:
                break
        return cells

    def _texts(self, detail: str, batch: Batch) -> Texts:
        cells = self._cells(detail, batch)
        if not self._columns[detail]:
            return cells
        if set(map(type, cells)) != {str}:
            cells = ["" if isinstance(cell, list | dict) else as_text(cell) for cell in cells]
        return [None if text in _EMPTY else text for text in map(str.strip, cells)]

    def _note(self, problem: str, cell: str, number: int) -> None:
        if problem not in self._first_unread:
            self._first_unread[problem] = f"{self._table.at(number)}: {cell[:40]!r}"
        self._unread[problem] += 1
