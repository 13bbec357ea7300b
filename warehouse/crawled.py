"""What a crawl stores: its records, and the spans of time that it searched."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from weibo_mood.warehouse.schemas import ARRIVING, TABLES, TIME
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.warehouse.texts import add_crawled
from weibo_mood.workspace import Workspace

# Data set, since, until and problem.
Window = tuple[str, int, int, str | None]


def warehouse_identity(workspace: Workspace) -> str:
    """A name that changes when the warehouse is deleted or replaced. Creates it if need be."""
    warehouse = Warehouse(workspace)
    manifest = warehouse.manifest()
    if not manifest.files:
        with warehouse.transaction() as transaction:
            manifest = transaction.manifest
    return hashlib.sha256(manifest.salt.encode()).hexdigest()


def store_crawled(
    workspace: Workspace, columns: Mapping[str, Sequence[Any]], windows: Sequence[Window]
) -> int:
    """Store both at once; times are Unix seconds. Returns the number of records that were new."""
    with Warehouse(workspace).transaction() as transaction:
        # A batch is too small to gain from these, which cost memory as the warehouse grows.
        transaction.connection.execute(
            "SET threads = 1; SET enable_external_file_cache = false; "
            "SET write_buffer_row_group_count = 1"
        )
        if windows:
            searched = dict(zip(TABLES["windows"].names, zip(*windows, strict=True), strict=False))
            searched["recorded_at"] = (datetime.now(UTC).timestamp(),) * len(windows)
            transaction.append_rows("windows", _table(searched, TABLES["windows"]))
        return add_crawled(transaction, _table(columns, ARRIVING)) if columns else 0


def _table(columns: Mapping[str, Sequence[Any]], schema: pa.Schema) -> pa.Table:
    rows = len(columns["dataset"])

    def column(field: pa.Field) -> pa.Array:
        if field.name not in columns:
            return pa.nulls(rows, field.type)
        if field.type == TIME:
            return pa.array([round(seconds * 1_000_000) for seconds in columns[field.name]], TIME)
        return pa.array(columns[field.name], field.type)

    return pa.table([column(field) for field in schema], schema=schema)
