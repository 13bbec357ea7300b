"""Labelled texts for training, frozen as snapshots that tasks and model versions refer to."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from weibo_mood.durable import replacing
from weibo_mood.errors import InputError
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

# Format 1 has no `origin`, which then reads as null.
_SNAPSHOT = pa.schema(
    {"text_id": pa.uint64(), "label": pa.string(), "split": pa.string(), "origin": pa.string()},
    metadata={"format": "2"},
)
_SPLITS = ("train", "dev", "test")

# One row per key. Any data set's dev and test count here, labelled or not.
_UNLABELLED = """
    WITH known AS MATERIALIZED (
        SELECT text_id, key, digest, dropped, split FROM texts LEFT JOIN clean USING (text_id)
    ),
    barred AS MATERIALIZED (
        FROM known WHERE split <> 'train' OR text_id IN (
            SELECT text_id FROM examples WHERE label_set = $label_set AND split = 'train'
        )
    ),
    free AS (
        SELECT text_id FROM known ANTI JOIN barred USING (key) ANTI JOIN barred USING (digest)
        WHERE digest IS NOT NULL AND dropped IS NULL
    )
    SELECT key, min(text) AS text FROM stored.texts SEMI JOIN free USING (text_id) GROUP BY key
    QUALIFY $limit::BIGINT IS NULL
        OR row_number() OVER (ORDER BY max(arrived_at) DESC, key) <= $limit
"""


@dataclass(frozen=True)
class Snapshot:
    label_set: str
    datasets: list[str]
    digest: str  # Of the texts, labels and splits: equal data has an equal digest anywhere.
    rows: dict[str, int]  # By split, and by the reason for leaving a row out.
    taken_at: datetime | None  # None if it was recalled.


def take_snapshot(workspace: Workspace, label_set: str, datasets: Sequence[str] | None) -> Snapshot:
    """A snapshot stores ids, labels and splits. The texts stay in the one table that has them."""
    taken_at = datetime.now(UTC)
    with Warehouse(workspace).connect() as connection:
        examples = connection.sql(
            """
            SELECT text_id, dataset, label, split, origin, dropped,
                md5(to_json([split, text, label])) AS row
            FROM examples_of($datasets) WHERE label_set = $label_set ORDER BY row, text_id
            """,
            params={"datasets": datasets, "label_set": label_set},
        ).to_arrow_table()
    kept = examples.filter(examples["dropped"].is_null())
    content = "".join([label_set, *kept["row"].to_pylist()])
    digest = hashlib.sha256(content.encode()).hexdigest()[:16]
    with replacing(_path(workspace, digest)) as temporary:
        pq.write_table(kept.select(_SNAPSHOT.names).cast(_SNAPSHOT), temporary)
    splits = Counter(kept["split"].to_pylist())
    dropped = Counter(examples["dropped"].drop_null().to_pylist())
    rows = {split: splits[split] for split in _SPLITS}
    if weak := kept["origin"].to_pylist().count("emoticon"):
        rows["in train labelled by emoticons"] = weak
    rows |= {f"left out: {reason}": count for reason, count in dropped.most_common()}
    return Snapshot(label_set, sorted(kept["dataset"].unique().to_pylist()), digest, rows, taken_at)


def recall_snapshot(
    workspace: Workspace, label_set: str, datasets: list[str], digest: str
) -> Snapshot:
    """An earlier snapshot, if all its texts are still stored."""
    rows = {split: len(texts) for split, (texts, _) in read_snapshot(workspace, digest).items()}
    with _path(workspace, digest).open("rb") as file:
        removed = pq.read_metadata(file).num_rows - sum(rows.values())
    if removed:
        raise InputError(
            f"{removed:,} of the texts of {digest} have been removed since. Import them again, or "
            "train on what there is now with `weibo-mood train`."
        )
    return Snapshot(label_set, datasets, digest, rows, taken_at=None)


def read_snapshot(
    workspace: Workspace, digest: str, weak: bool = True
) -> dict[str, tuple[list[str], list[str]]]:
    """Each split's raw texts and labels, less any text that has since been removed.
    A text that emoticons labelled comes without them, or with `weak` off, not at all."""
    path = _path(workspace, digest)
    if not path.exists():
        raise InputError(f"{workspace.home} has no data with the digest {digest}. Check --home.")
    with path.open("rb") as file:
        chosen = pq.read_table(file, schema=_SNAPSHOT)
    with Warehouse(workspace).connect() as connection:
        connection.register("chosen", chosen.append_column("place", pa.array(range(len(chosen)))))
        rows = connection.execute(
            "SELECT chosen.split, as_learnt(text, origin), label "
            "FROM chosen JOIN stored.texts USING (text_id) "
            "WHERE ? OR origin IS DISTINCT FROM 'emoticon' ORDER BY place",
            [weak],
        ).fetchall()
    splits: dict[str, tuple[list[str], list[str]]] = {split: ([], []) for split in _SPLITS}
    for split, text, label in rows:
        splits[split][0].append(text)
        splits[split][1].append(label)
    return splits


def unlabelled_texts(workspace: Workspace, label_set: str, limit: int | None = None) -> list[str]:
    """The distinct raw texts, in the order of their keys, that a model of this label set may learn
    from without labels. `limit` keeps those that arrived last. Clean the warehouse first."""
    with Warehouse(workspace).connect() as connection:
        found = connection.sql(
            f"SELECT text FROM ({_UNLABELLED}) ORDER BY key",
            params={"label_set": label_set, "limit": limit},
        )
        return found.to_arrow_table()["text"].to_pylist()


def unlabelled_digest(workspace: Workspace, label_set: str, limit: int | None = None) -> str:
    """A digest of what `unlabelled_texts` gives, without fetching it."""
    with Warehouse(workspace).connect() as connection:
        [(found,)] = connection.execute(
            f"SELECT left(md5(concat(count(*), ':', bit_xor(digest(text)))), 16) "
            f"FROM ({_UNLABELLED})",
            {"label_set": label_set, "limit": limit},
        ).fetchall()
    return found


def label_sets(warehouse: Warehouse, datasets: Sequence[str] | None = None) -> list[str]:
    """The label sets that people's labels in these data sets belong to, newest label first."""
    query = """
        SELECT label_set FROM stored.labels JOIN stored.texts USING (text_id)
        WHERE trust(origin) >= trust('imported')
            AND ($datasets::VARCHAR[] IS NULL OR list_contains($datasets::VARCHAR[], dataset))
        GROUP BY label_set ORDER BY max(labelled_at) DESC
    """
    with warehouse.connect() as connection:
        return [name for (name,) in connection.execute(query, {"datasets": datasets}).fetchall()]


def label_counts(
    warehouse: Warehouse, label_set: str, since: datetime | None = None
) -> Counter[str]:
    """Rows per label, of those that people gave."""
    query = """
        SELECT label, count(*) FROM counted_labels
        WHERE label_set = $label_set AND trust(origin) >= trust('imported')
            AND ($since::TIMESTAMPTZ IS NULL OR labelled_at > $since)
        GROUP BY label
    """
    with warehouse.connect() as connection:
        rows = connection.execute(query, {"label_set": label_set, "since": since}).fetchall()
    return Counter(dict(rows))


def newest_test_keys(warehouse: Warehouse, label_set: str, since: datetime, rows: int) -> set[int]:
    """The keys of the test texts labelled last, and after `since`. A batch is taken whole."""
    query = """
        SELECT key FROM counted_labels JOIN texts USING (text_id)
        WHERE label_set = $label_set AND split = 'test' AND labelled_at > $since
            AND trust(origin) >= trust('imported')
        QUALIFY rank() OVER (ORDER BY labelled_at DESC) <= $rows
    """
    parameters = {"label_set": label_set, "since": since, "rows": rows}
    with warehouse.connect() as connection:
        return {key for (key,) in connection.execute(query, parameters).fetchall()}


def _path(workspace: Workspace, digest: str) -> Path:
    return workspace.snapshots / f"{digest}.parquet"
