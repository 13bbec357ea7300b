"""What labelling reads from the warehouse, and the labels that people give."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyRelation

from weibo_mood.warehouse.store import Connection, Warehouse

# A person's label has the source `<queue>:<token>`, by which a retry and an undo find it.
NEW, REVIEW = "new", "review"

_CLASSES = "label_classes"

# `usable` leaves out what training would drop: unreadable texts and copies of held-out ones.
_TEXTS = f"""
WITH given AS (
    SELECT text_id, label, origin, starts_with(source, '{REVIEW}:') AS reviewed FROM counted_labels
    WHERE label_set = $label_set AND trust(origin) >= trust('imported')
),
ranked AS MATERIALIZED (
    SELECT text_id, key, digest, split, list_position(['train', 'dev', 'test'], split) AS rank,
        $datasets::VARCHAR[] IS NULL OR list_contains($datasets::VARCHAR[], dataset) AS wanted
    FROM texts JOIN clean USING (text_id)
    WHERE dropped IS NULL AND (
        wanted OR dataset IN (SELECT dataset FROM stored.texts SEMI JOIN given USING (text_id))
    )
),
by_key AS (SELECT key, max(rank) AS key_rank FROM ranked WHERE rank > 1 GROUP BY ALL),
by_digest AS (SELECT digest, max(rank) AS digest_rank FROM ranked WHERE rank > 1 GROUP BY ALL),
usable AS MATERIALIZED (
    SELECT text_id, key, digest, split, wanted
    FROM ranked LEFT JOIN by_key USING (key) LEFT JOIN by_digest USING (digest)
    WHERE rank = greatest(rank, key_rank, digest_rank)
),
taken AS (
    FROM usable
    WHERE text_id IN (SELECT text_id FROM given) OR text_id IN (SELECT text_id FROM seen)
),
unlabelled AS (
    SELECT text_id, digest, split, hash(xor(key, hash($seed::BIGINT))) AS lot
    FROM usable ANTI JOIN taken USING (key) ANTI JOIN taken USING (digest) WHERE wanted
)
"""


@dataclass(frozen=True)
class Scope:
    """Which texts to offer, for which label set. `seed` fixes the order of random draws."""

    label_set: str
    datasets: Sequence[str] | None = None
    seed: int = 0


class Candidate(NamedTuple):
    text_id: int
    dataset: str
    text: str
    clean_text: str
    split: str
    probabilities: dict[str, float] | None


class Labelled(NamedTuple):
    text_id: int
    clean_text: str
    label: str
    open_to_review: bool


def candidates(
    connection: Connection, scope: Scope, model: str | None, seen: Collection[int], most: int
) -> list[Candidate]:
    """Distinct unlabelled texts: the `most` train texts with the closest two likeliest classes,
    closest first, then `most` of each split in random order. No model touches dev or test."""
    found = _query(
        connection,
        scope,
        seen,
        """, margins AS (
            SELECT text_id, list_reverse_sort(map_values(probabilities)) AS likeliest,
                likeliest[1] - likeliest[2] AS margin
            FROM predictions WHERE model = $model AND mood IS NOT NULL
        ),
        distinct_texts AS MATERIALIZED (
            SELECT DISTINCT ON (digest) text_id, split, lot, margin
            FROM unlabelled LEFT JOIN (SELECT *, 'train' AS split FROM margins)
                USING (text_id, split)
            ORDER BY margin, lot, text_id
        ),
        chosen AS (
            (FROM distinct_texts WHERE margin IS NOT NULL ORDER BY margin, lot LIMIT $most)
            UNION (FROM distinct_texts WHERE split = 'train' ORDER BY lot LIMIT $most)
            UNION (FROM distinct_texts WHERE split = 'dev' ORDER BY lot LIMIT $most)
            UNION (FROM distinct_texts WHERE split = 'test' ORDER BY lot LIMIT $most)
        )
        SELECT text_id, dataset, text, clean_text, split, if(split = 'train', probabilities, NULL)
        FROM chosen JOIN stored.texts USING (text_id) JOIN clean USING (text_id)
        LEFT JOIN (FROM predictions WHERE model = $model) USING (text_id)
        ORDER BY margin, lot""",
        model=model,
        most=most,
    )
    return list(map(Candidate._make, found.fetchall()))


def unscored(connection: Connection, scope: Scope, model: str, most: int) -> pa.Table:
    """`text_id` and `text` of unlabelled train texts that the model has not scored, shuffled."""
    return _query(
        connection,
        scope,
        (),
        """SELECT text_id, text FROM (
            FROM unlabelled ANTI JOIN (FROM predictions WHERE model = $model) USING (text_id)
            WHERE split = 'train' ORDER BY lot LIMIT $most
        ) JOIN stored.texts USING (text_id) ORDER BY lot""",
        model=model,
        most=most,
    ).to_arrow_table()


def train_labels(connection: Connection, scope: Scope, most: int) -> list[Labelled]:
    """Train texts that people labelled; if there are too many, another sample at each call."""
    found = _query(
        connection,
        scope,
        (),
        """SELECT text_id, clean_text, label, wanted AND NOT reviewed FROM (
            FROM usable JOIN given USING (text_id) WHERE split = 'train'
            ORDER BY wanted DESC, origin = 'person' DESC, random() LIMIT $most
        ) JOIN clean USING (text_id) ORDER BY text_id""",
        most=most,
    )
    return list(map(Labelled._make, found.fetchall()))


def unreviewed(connection: Connection, label_set: str) -> dict[int, str]:
    """The label that counts for each text, unless a review gave it."""
    query = "SELECT text_id, label FROM counted_labels WHERE label_set = ? AND source NOT LIKE ?"
    return dict(connection.execute(query, [label_set, f"{REVIEW}:%"]).fetchall())


def latest_texts(
    connection: Connection, label_set: str, seen: Collection[int], most: int
) -> list[str]:
    """The clean text of what a person has just seen or labelled."""
    _register(connection, "seen", seen)
    found = connection.execute(
        """SELECT clean_text FROM clean WHERE clean_text IS NOT NULL AND text_id IN (
            FROM seen UNION ALL (
                SELECT text_id FROM stored.labels WHERE label_set = ? AND origin = 'person'
                ORDER BY labelled_at DESC LIMIT ?
            )
        )""",
        [label_set, most],
    )
    return [text for (text,) in found.fetchall()]


def texts_by_id(connection: Connection, text_ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """The data set and the text of those that are stored."""
    _register(connection, "asked", text_ids)
    found = connection.execute(
        "SELECT text_id, dataset, text FROM stored.texts SEMI JOIN asked USING (text_id)"
    )
    return {text_id: (dataset, text) for text_id, dataset, text in found.fetchall()}


def dataset_names(connection: Connection) -> list[str]:
    """Largest first."""
    query = "SELECT dataset FROM stored.texts GROUP BY ALL ORDER BY count(*) DESC, dataset"
    return [name for (name,) in connection.execute(query).fetchall()]


def count_by_people(connection: Connection, label_set: str) -> int:
    query = "SELECT count(*) FROM labels WHERE label_set = ? AND origin = 'person'"
    [(count,)] = connection.execute(query, [label_set]).fetchall()
    return count


@dataclass(frozen=True)
class Stored:
    added: int
    changed: int  # Of those added, the ones that overrule another label.
    gone: int  # Labels for texts that the warehouse no longer has.


def add_labels(
    warehouse: Warehouse,
    label_set: str,
    labels: Mapping[int, str],
    queue: str,
    token: str,
    *,
    once: bool = True,
) -> Stored:
    """Durable on return. An answer that stands already adds nothing. With `once`, neither does a
    repeated token, even if another answer has since replaced it."""
    names = {"label_set": label_set, "source": f"{queue}:{token}"}
    with warehouse.transaction() as transaction:
        connection = transaction.connection
        _register(connection, "answers", labels, label=pa.array(labels.values(), pa.string()))
        connection.execute(
            f"""CREATE TEMP TABLE judged AS
            WITH earlier AS (
                SELECT text_id, label AS was, origin, source FROM counted_labels
                SEMI JOIN answers USING (text_id) WHERE label_set = $label_set
            )
            SELECT text_id, label, was,
                text_id IN (SELECT text_id FROM stored.labels WHERE $once AND source = $source)
                OR (was = label AND origin = 'person'
                    AND (source LIKE '{REVIEW}:%' OR $source LIKE '{NEW}:%')) IS TRUE AS repeated
            FROM answers SEMI JOIN stored.texts USING (text_id)
            LEFT JOIN earlier USING (text_id)""",
            {**names, "once": once},
        )
        added = transaction.append(
            "labels",
            """SELECT text_id, label, $label_set AS label_set, 'person' AS origin,
                $source AS source, now() AS labelled_at FROM judged WHERE NOT repeated""",
            names,
        )
        [(present, changed)] = connection.execute(
            "SELECT count(*), count(*) FILTER (was <> label AND NOT repeated) FROM judged"
        ).fetchall()
    return Stored(added, changed, len(labels) - present)


def take_back(warehouse: Warehouse, queue: str, token: str) -> int:
    """Remove the labels added under this token, so that earlier ones count again."""
    with warehouse.transaction() as transaction:
        return transaction.delete("labels", "source = $source", {"source": f"{queue}:{token}"})


def named_classes(warehouse: Warehouse) -> dict[str, list[str]]:
    """Each label set's classes in the order of their keys; the set last labelled comes last."""
    return json.loads(warehouse.manifest().properties.get(_CLASSES, "{}"))


def name_classes(warehouse: Warehouse, label_set: str, classes: Sequence[str]) -> None:
    """A class that no text has yet is known only from here."""
    with warehouse.transaction() as transaction:
        others = {k: v for k, v in named_classes(warehouse).items() if k != label_set}
        transaction.manifest.properties[_CLASSES] = json.dumps({**others, label_set: classes})


def _query(
    connection: Connection, scope: Scope, seen: Collection[int], query: str, **parameters: Any
) -> DuckDBPyRelation:
    _register(connection, "seen", seen)
    return connection.sql(_TEXTS + query, params={**vars(scope), **parameters})


def _register(
    connection: Connection, name: str, text_ids: Collection[int], **columns: pa.Array
) -> None:
    ids = pa.array(list(text_ids), pa.uint64())
    connection.register(name, pa.table({"text_id": ids, **columns}))
