"""`import`: files into the warehouse, all of them or none, and out again."""

import hashlib
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest import label_sets
from weibo_mood.stages.ingest.naming import dataset_and_split
from weibo_mood.stages.ingest.options import ImportOptions
from weibo_mood.stages.ingest.source import Source
from weibo_mood.stages.ingest.staging import Staged, stage
from weibo_mood.warehouse import imports
from weibo_mood.warehouse.imports import Import, Undone
from weibo_mood.warehouse.store import Connection, Transaction, Warehouse
from weibo_mood.workspace import Workspace

Check = Callable[[str, Counter[str]], object]

LAST = "last"


@dataclass(frozen=True)
class ImportResult:
    import_id: str
    file: str
    dataset: str
    split: str | None
    label_set: str | None
    rows: int
    added: int
    labelled: int
    by_people: bool  # It has labels, and they are not a model's answers.
    labels_changed: int
    already_imported: bool

    def __str__(self) -> str:
        place = self.dataset + (f" ({self.split})" if self.split else "")
        if self.already_imported:
            parts = [f"already imported into {place}"]
        else:
            parts = [f"{self.added:,} added to {place}"]
            if self.added < self.rows:
                parts.append(f"{self.rows - self.added:,} not new")
        parts.append(
            f"{self.labelled:,} labelled in {self.label_set}" if self.labelled else "no labels"
        )
        if self.labels_changed:
            parts.append(f"{_counted(self.labels_changed, 'label')} changed")
        return f"{self.file}: {_counted(self.rows, 'row')}, {', '.join(parts)} [{self.import_id}]"


@dataclass
class _File:
    record: Import
    split: str | None
    labels: Counter[str]
    by_people: bool
    # None if the warehouse has this import already.
    staged: Staged | None = None


def import_files(
    workspace: Workspace,
    paths: Sequence[str | Path],
    options: ImportOptions = ImportOptions(),  # noqa: B008  It is frozen.
    check: Check | None = None,
    dry_run: bool = False,
) -> list[ImportResult]:
    """`check(label_set, rows_per_label)` may raise, and then nothing is written. A dry run
    reads and checks, and adds nothing."""
    if options.label_set is not None:
        label_sets.check_name(options.label_set)
    warehouse = Warehouse(workspace)
    with tempfile.TemporaryDirectory(prefix="weibo-mood-") as scratch:
        with warehouse.connect() as connection:
            files = _read(connection, [Path(path) for path in paths], options, Path(scratch))
            _choose_label_sets(connection, files, options.label_set)
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for file in {file.record.import_id: file for file in files}.values():
            if file.record.label_set and file.by_people:
                totals[file.record.label_set] += file.labels
        if check:
            for name, labels in totals.items():
                check(name, labels)
        if dry_run or not any(file.staged for file in files):
            return [_result(file) for file in files]
        with warehouse.transaction() as transaction:
            # Another import may have started a label set since the snapshot.
            _choose_label_sets(transaction.connection, files, options.label_set)
            return [_store(transaction, file) for file in files]


def undo_imports(workspace: Workspace, which: Sequence[str | Path] = (LAST,)) -> list[Undone]:
    """Undo imports, each named by its id, by its file (the newest import of it), or as `last`."""
    warehouse = Warehouse(workspace)
    with warehouse.connect() as connection:
        known = imports.all_imports(connection)
    chosen = dict.fromkeys(_find_import(known, str(name)) for name in which)
    with warehouse.transaction() as transaction:
        undone = [imports.undo(transaction, record) for record in chosen]
    warehouse.erase_old_files()
    return undone


def _read(
    connection: Connection, paths: list[Path], options: ImportOptions, scratch: Path
) -> list[_File]:
    known = {record.import_id: record for record in imports.all_imports(connection)}
    sources = [Source(path) for path in paths]  # A mistyped last name fails before any long read.
    files = []
    for number, source in enumerate(sources):
        dataset, split = dataset_and_split(source.path, options)
        import_id = _import_id(source, replace(options, dataset=dataset), split)
        if import_id in known:
            record = replace(known[import_id], file=source.name)
            files.append(_File(record, split, *imports.labels_of(connection, import_id)))
        else:
            staged = stage(source.path, options, split, scratch / f"{number}.parquet")
            record = Import(import_id, source.name, dataset, None, staged.rows)
            by_people = bool(staged.labels) and staged.origin != "model"
            files.append(_File(record, split, staged.labels, by_people, staged))
    return files


def _import_id(source: Source, options: ImportOptions, split: str | None) -> str:
    with source.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps([asdict(options), split, source.suffix]).encode())
    return digest.hexdigest()[:12]


def _choose_label_sets(connection: Connection, files: list[_File], chosen: str | None) -> None:
    """One call's files for one data set share a label set."""
    groups: dict[tuple[str, bool], list[_File]] = defaultdict(list)
    for file in files:
        if file.labels:
            groups[file.record.dataset, file.by_people].append(file)
    if not any(file.staged for group in groups.values() for file in group):
        return
    stored = imports.label_sets(connection)
    for (dataset, _), group in groups.items():
        new = [file for file in group if file.staged]
        labels = {label for file in group for label in file.labels}
        labels.update(*(file.staged.implied_labels for file in group if file.staged))
        earlier = [file.record.label_set for file in group if not file.staged]
        name = chosen or next(iter(earlier), None)
        if name is None:
            rows = sum(file.labels.total() for file in group)
            own = imports.label_sets_of(connection, dataset)
            name = label_sets.choose_label_set(labels, rows, dataset, stored, own)
        for file in new:
            label_sets.check_fit(name, file.labels, stored)
            stored[name] = stored.get(name, set()) | set(file.labels)
            file.record = replace(file.record, label_set=name)
        stored[name] = stored.get(name, set()) | labels


def _store(transaction: Transaction, file: _File) -> ImportResult:
    known = {record.import_id for record in imports.all_imports(transaction.connection)}
    if file.staged is None or file.record.import_id in known:
        return replace(_result(file), already_imported=True)
    staged = file.staged
    added, changed = imports.add(transaction, file.record, staged.path, staged.origin, staged.part)
    return replace(_result(file), added=added, labels_changed=changed)


def _result(file: _File) -> ImportResult:
    return ImportResult(
        **asdict(file.record),
        split=file.split,
        labelled=file.labels.total(),
        by_people=file.by_people,
        added=0,
        labels_changed=0,
        already_imported=file.staged is None,
    )


def _find_import(known: list[Import], name: str) -> Import:
    if not known:
        raise InputError("This workspace has no imports to undo. Check --home.")
    by_id = [record for record in known if name in (record.import_id, LAST)]
    by_file = [record for record in known if record.file == Path(name).name]
    if len({record.dataset for record in by_file}) > 1:
        by_file = [
            record
            for record in by_file
            if record.dataset == dataset_and_split(Path(name), ImportOptions())[0]
        ]
    if by_id or by_file:
        return (by_id or by_file)[0]
    choices = [f"{record.import_id} {record.dataset}/{record.file}" for record in known[:10]]
    raise InputError(
        f"No one import is called {name}. The newest are: {', '.join(choices)}. Give one's id."
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
