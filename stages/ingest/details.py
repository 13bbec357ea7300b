"""What a file says about each text besides its label: id, parent, time, counts, link, author."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import time
from typing import Any

import pyarrow as pa

from weibo_mood.stages.ingest.columns import find_details, plain
from weibo_mood.stages.ingest.naming import SPLITS
from weibo_mood.stages.ingest.table import Batch, Table, as_text
from weibo_mood.stages.ingest.times import TimeReader
from weibo_mood.warehouse.schemas import TIME

_EMPTY = {"", "无", "-", "nan", "NaN", "None", "null", "NULL"}
_MID = re.compile(r"[3-9][0-9]{15}")
_BID = re.compile(r"(?![0-9]+$)[0-9a-zA-Z]{9}")
_BASE_62 = {digit: value for value, digit in enumerate(string.digits + string.ascii_letters)}
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?[eE]\+?\d+")
_COUNT = re.compile(r"(\d{1,15}(?:\.\d+)?(?:e\+?\d)?)(万|w|亿|k|千)?\+?")
_COUNT_UNITS = {None: 1, "k": 1e3, "千": 1e3, "万": 1e4, "w": 1e4, "亿": 1e8}
# In place of a zero, Weibo's pages show the button's name.
_BUTTONS = {"赞", "转发", "评论", "回复"}
_CLOCK_ONLY = re.compile(r"\s*\d\d?:\d\d(:\d\d)?\s*")
# The upper bits of a Weibo id count seconds from this Unix time.
_MID_EPOCH = 515_483_463

Texts = list[str | None]


class DetailReader:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = {
            detail: [(index, inner) for index, inner in found if index != table.text_column]
            for detail, found in find_details(table.header).items()
        }
        self._times = TimeReader(self._time_column)
        names = [plain(name) for name in table.header]
        self._are_comments = (
            bool(self._columns["comment_id"])
            or "commentuser" in names
            or names[table.text_column].startswith(("评论", "評論", "comment"))
        )
        self._unread: Counter[str] = Counter()
        self._first_unread: dict[str, str] = {}

    def read(self, batch: Batch) -> dict[str, Any]:
        """Columns of the warehouse's `texts`, and `weibo_id`; those the file lacks are left out."""
        found = self._identities(batch)
        for detail in ("topic", "author", "author_name"):
            if self._columns[detail]:
                found[detail] = self._texts(detail, batch)
        for detail in ("likes", "reposts", "comments"):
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
            f"{self._first_unread[detail]} can't be read as {detail}. "
            f"{rows:,} such {'row is' if rows == 1 else 'rows are'} kept without it."
            for detail, rows in self._unread.items()
        ]

    def _identities(self, batch: Batch) -> dict[str, Any]:
        own = ["comment_id", "id"] if self._are_comments else ["post_id", "id"]
        if not any(self._columns[detail] for detail in (*own, "bid", "post_id", "parent", "link")):
            return {}
        ids = self._ids(next((detail for detail in own if self._columns[detail]), "id"), batch)
        parents = self._ids(
            "post_id" if self._are_comments and self._columns["post_id"] else "parent", batch
        )
        if not self._are_comments and self._columns["bid"]:  # A bid survives a spreadsheet.
            ids = [_mid(bid) or id for bid, id in zip(self._texts("bid", batch), ids, strict=True)]
        weibo_ids = [id if id and _MID.fullmatch(id) else None for id in ids]
        linked = parents if self._are_comments else weibo_ids
        kind = "comment" if self._are_comments else "post"
        return {
            "id": ids,
            "weibo_id": weibo_ids,
            "kind": [kind if id or self._are_comments else None for id in weibo_ids],
            "parent": parents,
            "link": [
                link
                if link and link.startswith(("http://", "https://"))
                else f"https://m.weibo.cn/detail/{id}"
                if id and _MID.fullmatch(id)
                else None
                for link, id in zip(self._texts("link", batch), linked, strict=True)
            ],
        }

    def _ids(self, detail: str, batch: Batch) -> Texts:
        ids = self._texts(detail, batch)
        if detail == "post_id":
            ids = [_mid(id) or id for id in ids]
        for row, id in enumerate(ids):
            if id and not id.isdigit():
                if _ROUNDED_BY_EXCEL.fullmatch(id) and "+" in id:
                    what = "the id" if detail in ("id", "comment_id") else "a post's id"
                    self._note(f"{what}, for a spreadsheet has rounded it", id, batch.numbers[row])
                    ids[row] = None
                elif (bare := id.strip("'=\"").removesuffix(".0")).isdigit():
                    ids[row] = bare  # Guarded from Excel, or passed through pandas.
        return ids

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
        if found := _COUNT.fullmatch(tidy):
            count = float(found[1]) * _COUNT_UNITS[found[2]]
            if count < 1e15 and (found[2] or count.is_integer()):
                return round(count)
        self._note(f"a number of {detail}", text, number)
        return None

    def _time_array(self, batch: Batch, weibo_ids: Texts | None) -> pa.Array:
        cells = self._time_cells(batch)
        seconds = [self._times.seconds(cell) for cell in cells]
        for row in (row for row, found in enumerate(seconds) if found is None):
            written = as_text(cells[row]).strip()
            if written in _EMPTY:
                continue
            if weibo_ids and (id := weibo_ids[row]):  # 5分钟前 and 07月31日 lack what the id has.
                seconds[row] = (int(id) >> 22) + _MID_EPOCH
            else:
                self._note("a time with its year and day", written, batch.numbers[row])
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
        if set(map(type, cells)) != {str}:
            cells = ["" if isinstance(cell, list | dict) else as_text(cell) for cell in cells]
        return [None if text in _EMPTY else text for text in map(str.strip, cells)]

    def _note(self, what: str, cell: str, number: int) -> None:
        if what not in self._first_unread:
            self._first_unread[what] = f"{self._table.at(number)}: {cell[:40]}"
        self._unread[what] += 1


def _mid(bid: str | None) -> str | None:
    """The number that a post's base-62 id stands for: 4 characters to each 7 digits."""
    if not bid or not _BID.fullmatch(bid):
        return None
    mid = ""
    for group in (bid[:1], bid[1:5], bid[5:]):
        value = 0
        for digit in group:
            value = value * 62 + _BASE_62[digit]
        mid += f"{value:07}"
    mid = mid.lstrip("0")
    return mid if _MID.fullmatch(mid) else None
