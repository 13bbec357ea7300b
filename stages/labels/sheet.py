"""`labels export` and `labels import`: the page's queues, through a spreadsheet."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from weibo_mood.errors import InputError
from weibo_mood.keys import text_key
from weibo_mood.progress import log
from weibo_mood.stages.ingest.columns import listed, plain
from weibo_mood.stages.ingest.label_sets import is_number, normal_label
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.stages.ingest.reader import read_table
from weibo_mood.stages.ingest.table import Table, as_text
from weibo_mood.stages.ingest.writer import form_of, write_table
from weibo_mood.stages.labels import ids
from weibo_mood.stages.labels.desk import Desk, shown
from weibo_mood.stages.labels.lookahead import score_sample
from weibo_mood.stages.labels.scheme import Request
from weibo_mood.stages.report.moods import mood_names
from weibo_mood.warehouse import imports, labelling
from weibo_mood.warehouse.labelling import NEW, REVIEW
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

_SECONDS_OF_SCORING = 30
_LONGEST_TEXT = 10_000  # Far more than anyone reads to label it, and it fits a workbook's cell.
_BETWEEN_CHOICES = "  "  # No label holds two spaces.


@dataclass(frozen=True)
class Exported:
    file: str
    rows: int
    label_set: str
    classes: list[str]
    model: str | None


@dataclass(frozen=True)
class Imported:
    file: str
    label_set: str
    added: int
    changed: int
    already_stored: int
    blank: int
    gone: int


class _Row(NamedTuple):
    place: str
    text_id: int
    text: str
    label: str | None


@dataclass(frozen=True)
class _Sheet:
    name: str
    label_set: str
    queue: str
    rows: list[_Row]
    labels: dict[int, str]

    @property
    def token(self) -> str:
        """The same for the same answers, however the file was sorted or saved."""
        answers = json.dumps([self.label_set, sorted(self.labels.items())])
        return f"sheet-{hashlib.sha256(answers.encode()).hexdigest()[:16]}"


def export_sheet(
    workspace: Workspace, out: Path, request: Request, count: int, queue: str = NEW
) -> Exported:
    form_of(out)
    if out.exists():
        raise InputError(f"{out} exists, and may hold labels. Choose another name, or delete it.")
    desk = Desk(workspace, request)
    model = desk.scorer.name if desk.scorer and queue == NEW else None
    if model:
        log.info("Finding the texts that %s is least sure of.", model)
        score_sample(desk, _SECONDS_OF_SCORING)
    items, scheme = desk.offer(queue, count), desk.scheme
    if not items:
        lacking = "No label looks wrong" if queue == REVIEW else "No text is left to label"
        raise InputError(f"{lacking} in {scheme.label_set}, so there is nothing to export.")
    numbered = (f"{number}={label}" for number, label in enumerate(scheme.classes, 1))
    choices = _BETWEEN_CHOICES.join(numbered if _by_number(scheme.classes) else scheme.classes)
    columns = {
        "id": [ids.written(item.text_id) for item in items],
        "text": [item.text[:_LONGEST_TEXT] for item in items],
        "label": [None] * len(items),
        **({"current_label": [item.current for item in items]} if queue == REVIEW else {}),
        "model_guess": [item.guess for item in items],
        "choices": [choices] * len(items),
        "label_set": [scheme.label_set] * len(items),
    }
    write_table(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))), out)
    return Exported(str(out), len(items), scheme.label_set, scheme.classes, model)


def import_sheet(workspace: Workspace, path: Path, options: ReadOptions) -> Imported:
    """Store all of a filled-in sheet's labels, or none."""
    warehouse = Warehouse(workspace)
    sheet = _read(warehouse, path, options)
    if not sheet.labels:
        raise InputError(f"{sheet.name} has no labels. Fill in its label column, and save it.")
    _check_texts(warehouse, sheet)
    stored = labelling.add_labels(
        warehouse, sheet.label_set, sheet.labels, sheet.queue, sheet.token, once=False
    )
    return Imported(
        sheet.name,
        sheet.label_set,
        stored.added,
        stored.changed,
        already_stored=len(sheet.labels) - stored.added - stored.gone,
        blank=sum(row.label is None for row in sheet.rows),
        gone=stored.gone,
    )


def undo_sheet(workspace: Workspace, path: Path, options: ReadOptions) -> int:
    """Take back what importing this sheet added. Returns the number of labels."""
    warehouse = Warehouse(workspace)
    sheet = _read(warehouse, path, options)
    if removed := labelling.take_back(warehouse, sheet.queue, sheet.token):
        return removed
    raise InputError(
        f"No stored label came from {sheet.name} as it is now. If it has changed since its "
        "import, import it again: the newer labels count."
    )


def _read(warehouse: Warehouse, path: Path, options: ReadOptions) -> _Sheet:
    table = read_table(path, options)
    with warehouse.connect() as connection:
        known = {name: sorted(labels) for name, labels in imports.label_sets(connection).items()}
    for name, classes in labelling.named_classes(warehouse).items():
        known[name] = list(dict.fromkeys([*classes, *known.get(name, ())]))
    rows, label_set = [], ""
    first: dict[int, _Row] = {}
    for place, cells in _cells(table):
        id, written = cells["id"].lower(), normal_label(cells["label"])
        if not re.match(ids.PATTERN, id):
            if not written:
                continue  # A note or a total that someone added.
            raise InputError(
                f"{place}: {cells['id'][:40]!r} is not an id from `labels export`. Restore the "
                "cell. To add new texts with their labels, use `weibo-mood import`."
            )
        named = cells["labelset"] or label_set
        if named not in known or label_set not in ("", named):
            raise InputError(
                f"{place}: its label set is {named!r}, and should be "
                f"{label_set or f'one of this workspace ({listed(list(known))})'}. "
                "Import each exported sheet by itself, with the --home that it came from."
            )
        label_set = named
        label = written and _label(place, written, known[label_set], cells.get("choices", ""))
        row = _Row(place, ids.parsed(id), cells["text"], label)
        rows.append(row)
        if label and (other := first.setdefault(row.text_id, row)).label != label:
            raise InputError(
                f"{place} gives {label} to the text that {other.place} gives {other.label}. "
                "Keep one of them."
            )
    queue = REVIEW if "currentlabel" in map(plain, table.header) else NEW
    labels = {text_id: row.label for text_id, row in first.items() if row.label}
    return _Sheet(table.name, label_set, queue, rows, labels)


def _cells(table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    names = [plain(name) for name in table.header]
    for needed in ("id", "label", "label_set"):
        if names.count(plain(needed)) != 1:
            raise InputError(
                f"{table.name} needs exactly one column {needed}. Its columns are: "
                f"{listed(table.header)}. If it didn't come from `labels export`, read it with "
                "`weibo-mood import`."
            )
    for batch in table.batches():
        for number, row, text in zip(batch.numbers, batch.rows, batch.texts, strict=True):
            cells = {name: as_text(cell).strip() for name, cell in zip(names, row, strict=True)}
            yield table.at(number), {**cells, "text": text}


def _label(place: str, written: str, classes: list[str], choices: str) -> str:
    """A number means what the row says, for the page's keys may have changed since the export."""
    if written in classes:
        return written
    offered = choices.split(_BETWEEN_CHOICES)
    for label, *names in zip(
        classes, mood_names(classes, "zh"), mood_names(classes, "en"), strict=True
    ):
        if written in names or f"{written}={label}" in offered:
            return label
    raise InputError(
        f"{place}: there is no label {written[:40]!r}. Write one of {choices or listed(classes)}, "
        "or leave the cell empty. Nothing was stored."
    )


def _by_number(classes: list[str]) -> bool:
    return not any(map(is_number, classes))


def _check_texts(warehouse: Warehouse, sheet: _Sheet) -> None:
    """A spreadsheet may mangle a text, but it is out of place only if it is another row's."""
    with warehouse.connect() as connection:
        stored = labelling.texts_by_id(connection, {row.text_id for row in sheet.rows})
    if not stored:
        raise InputError(f"This workspace has none of the texts of {sheet.name}. Check --home.")
    keys = {text_id: text_key(shown(text)) for text_id, (_, text) in stored.items()}
    exported = set(keys.values())
    for row in sheet.rows:
        key = text_key(row.text)
        if row.label and key in exported and keys.get(row.text_id, key) != key:
            raise InputError(
                f"{row.place} has one row's id and another's text, as if only some columns were "
                "sorted. Undo that sort, and save again. Nothing was stored."
            )
