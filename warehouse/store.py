"""The files of the warehouse, and the manifest that says which of them count.

A change writes new Parquet files, then replaces the manifest. So it takes effect in all its tables
at once or not at all, and a reader keeps the snapshot that it opened while writers carry on.
"""

import json
import os
import secrets
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from weibo_mood.durable import replacing, write_json
from weibo_mood.errors import WeiboMoodError
from weibo_mood.warehouse.schemas import FORMAT_VERSION, TABLES
from weibo_mood.workspace import Workspace

TIME_ZONE = "Asia/Shanghai"
# For the work of an import, which spills to disk beyond this.
MEMORY_LIMIT = "1GB"

_FILES_PER_MERGE = 16
_SMALL_FILE_BYTES = 32 << 20
# Merged files stay this long for readers whose snapshot still names them.
_GRACE_SECONDS = 24 * 3600

Connection = duckdb.DuckDBPyConnection


@dataclass
class Manifest:
    format: int = FORMAT_VERSION
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    files: dict[str, list[str]] = field(default_factory=dict)
    properties: dict[str, str] = field(default_factory=dict)


class Warehouse:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.warehouse

    def manifest(self) -> Manifest:
        path = self._folder / "manifest.json"
        if not path.exists():
            if any(self._folder.glob("*/*.parquet")):
                raise WeiboMoodError(f"{path} is missing. Restore it from a backup.")
            return Manifest()
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise WeiboMoodError(
                f"{self._folder} has format {stored['format']}, and this weibo-mood reads up to "
                f"{FORMAT_VERSION}. Upgrade weibo-mood."
            )
        return Manifest(**stored)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A snapshot to query. It takes no lock, and creates nothing in the workspace."""
        with _open(self._folder, self.manifest()) as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator["Transaction"]:
        """Writers take turns. The block's changes count only if it ends without an error."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "write.lock"):
            manifest = self.manifest()
            if not (self._folder / "manifest.json").exists():
                write_json(self._folder / "manifest.json", asdict(manifest))
            with _open(self._folder, manifest) as connection:
                transaction = Transaction(self._folder, manifest, connection)
                try:
                    yield transaction
                except BaseException:
                    transaction.abandon()
                    raise
                transaction.commit()

    def erase_old_files(self) -> list[Path]:
        """Delete now the files that no table names, as they may hold rows that a user removed.

        Returns those that the system would not let go.
        """
        with self.transaction() as transaction:
            old = [path for table in TABLES for path in transaction.unused_files(table)]
            _unlink(old)
        return [path for path in old if path.exists()]


class Transaction:
    """Its `connection` sees the warehouse with this transaction's changes so far."""

    def __init__(self, folder: Path, manifest: Manifest, connection: Connection) -> None:
        self.manifest = manifest
        self.connection = connection
        self._folder = folder
        self._written: list[Path] = []
        self._changed_tables: set[str] = set()

    def append(self, table: str, query: str, parameters: Mapping[str, Any] | None = None) -> int:
        """Add a query's rows, matched to the table's columns by name. Returns their number."""
        described = self.connection.execute(f"DESCRIBE stored.{table}").fetchall()
        columns = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind, *_ in described)
        path = self._folder / table / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.parquet"
        with replacing(path) as temporary:
            [(rows,)] = self.connection.execute(
                f"COPY (SELECT {columns} FROM ({query})) TO {literal(temporary)} (FORMAT parquet)",
                parameters,
            ).fetchall()
        if rows:
            self._written.append(path)
            self._set_files(table, [*self._files(table), path.name])
        else:
            path.unlink()
        return rows

    def append_rows(self, table: str, rows: pa.Table) -> int:
        self.connection.register("new_rows", rows)
        return self.append(table, "FROM new_rows")

    def delete(self, table: str, where: str, parameters: Mapping[str, Any] | None = None) -> int:
        """Rewrite the files that hold matching rows, without them. Returns their number.

        The old files stay for running readers, until `erase_old_files` or their grace period ends.
        """
        names = self._files(table)
        if not names:
            return 0
        matches = self.connection.execute(
            f"SELECT parse_filename(filename), count(*) "
            f"FROM {_scan(self._folder, table, names)} WHERE {where} GROUP BY ALL",
            parameters,
        ).fetchall()
        if matches:
            stale = [name for name, _ in matches]
            self._rewrite(table, stale, f"({where}) IS NOT TRUE", parameters)
        return sum(count for _, count in matches)

    def clear(self, table: str) -> None:
        """Forget a table of derived rows."""
        self._set_files(table, [])

    def commit(self) -> None:
        for table in sorted(self._changed_tables):
            self._compact(table)
        write_json(self._folder / "manifest.json", asdict(self.manifest))
        for table in TABLES:
            self._sweep(table)

    def unused_files(self, table: str) -> list[Path]:
        live = set(self._files(table))
        return [path for path in self._folder.glob(f"{table}/*") if path.name not in live]

    def abandon(self) -> None:
        _unlink(self._written)

    def _files(self, table: str) -> list[str]:
        return self.manifest.files.get(table, [])

    def _set_files(self, table: str, names: list[str]) -> None:
        for name in set(self._files(table)) - set(names):
            os.utime(self._folder / table / name)  # Its grace period starts now.
        self.manifest.files[table] = names
        self._changed_tables.add(table)
        _define_stored(self.connection, self._folder, table, names)

    def _rewrite(
        self, table: str, names: list[str], keep: str, parameters: Mapping[str, Any] | None = None
    ) -> None:
        self.append(table, f"FROM {_scan(self._folder, table, names)} WHERE {keep}", parameters)
        self._set_files(table, [name for name in self._files(table) if name not in names])

    def _compact(self, table: str) -> None:
        """Merge small files of a like size, so that a row is rewritten only a few times."""
        tiers: dict[int, list[str]] = {}
        for name in self._files(table):
            size = (self._folder / table / name).stat().st_size
            if size < _SMALL_FILE_BYTES:
                tiers.setdefault(size.bit_length() // 3, []).append(name)
        for names in tiers.values():
            if len(names) >= _FILES_PER_MERGE:
                self._rewrite(table, names, "true")

    def _sweep(self, table: str) -> None:
        """Remove merged files, and those of writers that were killed, once nobody reads them."""
        oldest = time.time() - _GRACE_SECONDS
        _unlink([path for path in self.unused_files(table) if path.stat().st_mtime <= oldest])


def literal(value: str | Path) -> str:
    """A string as SQL, for the places where DuckDB takes no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


@contextmanager
def _open(folder: Path, manifest: Manifest) -> Iterator[Connection]:
    with tempfile.TemporaryDirectory(prefix="weibo-mood-") as spill:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": spill}
        with duckdb.connect(config=config) as connection:
            connection.execute(
                f"SET GLOBAL TimeZone = {literal(TIME_ZONE)}; SET enable_progress_bar = false; "
                "CREATE SCHEMA stored"
            )
            for table in TABLES:
                _define_stored(connection, folder, table, manifest.files.get(table, []))
            connection.execute(files(__package__).joinpath("views.sql").read_text("utf-8"))
            try:
                yield connection
            except duckdb.IOException as error:
                raise WeiboMoodError(
                    f"The warehouse could not be read or written ({error}). Nothing stored is "
                    "lost. Free some disk space if it is full, and run the command again."
                ) from error


def _define_stored(connection: Connection, folder: Path, table: str, names: list[str]) -> None:
    rows = f"FROM {_scan(folder, table, names)}" if names else _no_rows(table)
    connection.execute(f"CREATE OR REPLACE VIEW stored.{table} AS {rows}")


def _scan(folder: Path, table: str, names: list[str]) -> str:
    # A workspace's own path may hold [ ] * ? or =, which must not read as a glob or a partition.
    escaped = "".join(f"[{c}]" if c in "[*?" else c for c in (folder / table).as_posix())
    paths = ", ".join(literal(f"{escaped}/{name}") for name in names)
    return f"read_parquet([{paths}], hive_partitioning = false)"


@cache
def _no_rows(table: str) -> str:
    kinds = {
        "string": "VARCHAR",
        "bool": "BOOLEAN",
        "int64": "BIGINT",
        "uint64": "UBIGINT",
        "float": "FLOAT",
        "timestamp[us, tz=UTC]": "TIMESTAMPTZ",
        "map<string, float>": "MAP(VARCHAR, FLOAT)",
    }
    columns = ", ".join(f'NULL::{kinds[str(f.type)]} AS "{f.name}"' for f in TABLES[table])
    return f"SELECT {columns} LIMIT 0"


def _unlink(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps a file that is being read; a later sweep gets it.
            path.unlink()
