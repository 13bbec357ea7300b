"""Imported files in the warehouse: which stored text each row is, its labels, and undoing it."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import pyarrow as pa

from weibo_mood.warehouse.schemas import ARRIVING
from weibo_mood.warehouse.store import MEMORY_LIMIT, Connection, Transaction, literal
from weibo_mood.warehouse.texts import CRAWL_SOURCE, WEIBO_TEXT_ID, add_texts

# A file's rows, numbered from 1. `weibo_id` is the id again if it has the shape of one of Weibo's.
STAGED = pa.schema(
    [
        ("row", pa.int64()),
        *(field for field in ARRIVING if field.name != "dataset"),
        ("weibo_id", pa.string()),
        ("label", pa.string()),
        ("key", pa.uint64()),
    ]
)

# What stays the same when a file is saved again: Excel drops seconds and ruins ids.
_CONTENT = """digest(concat_ws(chr(0), dataset, $part, coalesce(published_split, ''),
    coalesce(epoch_ms(time) // 60000, 0), text))"""
# A text's words, without the markup, emoticons and spacing on which crawlers differ.
_WORDS = r"regexp_replace({}, '<[^<>]*>|\[[^\[\]]*\]|[^\pL\pN]', '', 'g')"


@dataclass(frozen=True)
class Import:
    import_id: str
    file: str
    dataset: str
    label_set: str | None
    rows: int


@dataclass(frozen=True)
class Undone:
    import_id: str
    file: str
    dataset: str
    texts_removed: int
    texts_kept: int
    labels_removed: int

    def __str__(self) -> str:
        kept = f"; kept {self.texts_kept:,} that something else holds" if self.texts_kept else ""
        return (
            f"{self.file}: removed {self.texts_removed:,} texts and {self.labels_removed:,} labels "
            f"from {self.dataset}{kept} [{self.import_id}]"
        )


def all_imports(connection: Connection) -> list[Import]:
    """Newest first."""
    found = connection.execute(
        "SELECT import_id, file, dataset, label_set, rows FROM imports ORDER BY imported_at DESC"
    )
    return [Import(*row) for row in found.fetchall()]


def labels_of(connection: Connection, import_id: str) -> tuple[Counter[str], bool]:
    """Rows per label, and whether people gave the labels."""
    found = connection.execute(
        "SELECT label, count(*), origin FROM stored.labels WHERE source = ? GROUP BY ALL",
        [import_id],
    ).fetchall()
    by_people = any(origin != "model" for *_, origin in found)
    return Counter({label: rows for label, rows, _ in found}), by_people


def label_sets(connection: Connection) -> dict[str, set[str]]:
    """Each label set with its labels, but for those that later imports have corrected."""
    found = connection.execute(
        "SELECT label_set, list(DISTINCT label) FROM labels GROUP BY ALL ORDER BY ALL"
    )
    return {name: set(labels) for name, labels in found.fetchall()}


def label_sets_of(connection: Connection, dataset: str) -> list[str]:
    """The label sets that a data set's texts have labels in, newest first."""
    found = connection.execute(
        """SELECT label_set FROM stored.labels
        SEMI JOIN (FROM stored.texts WHERE dataset = ?) USING (text_id)
        WHERE origin <> 'emoticon' GROUP BY ALL ORDER BY max(labelled_at) DESC""",
        [dataset],
    )
    return [name for (name,) in found.fetchall()]


def add(
    transaction: Transaction, record: Import, staged: Path, origin: str, part: str
) -> tuple[int, int]:
    """Store a staged file. Returns the numbers of texts added and of labels changed."""
    connection = transaction.connection
    connection.execute(
        f"""SET memory_limit = {literal(MEMORY_LIMIT)}; SET preserve_insertion_order = false;
        CREATE OR REPLACE TEMP VIEW staged AS
        SELECT *, {literal(record.dataset)} AS dataset
        FROM read_parquet({literal(staged)}, hive_partitioning = false)"""
    )
    _identify(connection, record.dataset, part)
    added = add_texts(
        transaction,
        """SELECT * REPLACE (coalesce(id, 'row-' || row) AS id, coalesce(kind, 'row') AS kind)
        FROM staged JOIN identified USING (row)""",
        record.import_id,
    )
    if added < record.rows:  # A text that was forgotten stays out, and so does its label.
        connection.execute(
            "DELETE FROM identified WHERE text_id NOT IN (SELECT text_id FROM stored.texts)"
        )
    changed = _add_labels(transaction, record, origin) if record.label_set else 0
    transaction.append(
        "import_rows",
        "SELECT $import_id AS import_id, text_id FROM identified",
        {"import_id": record.import_id},
    )
    transaction.append(
        "imports",
        """SELECT $import_id AS import_id, $file AS file, $dataset AS dataset,
            $label_set AS label_set, $rows AS "rows", now() AS imported_at""",
        asdict(record),
    )
    return added, changed


def undo(transaction: Transaction, record: Import) -> Undone:
    connection, this = transaction.connection, {"import_id": record.import_id}
    labels = transaction.delete("labels", "source = $import_id", this)
    connection.execute(
        """CREATE OR REPLACE TEMP TABLE unheld AS
        SELECT text_id FROM stored.import_rows WHERE import_id = $import_id
        EXCEPT SELECT text_id FROM stored.import_rows WHERE import_id <> $import_id
        EXCEPT SELECT text_id FROM stored.texts WHERE source = $crawl
        EXCEPT SELECT text_id FROM stored.labels WHERE origin = 'person'""",
        {**this, "crawl": CRAWL_SOURCE},
    )
    unheld = "text_id IN (FROM unheld)"
    removed = transaction.delete("texts", unheld)
    for table in ("clean", "predictions", "labels"):
        transaction.delete(table, unheld)
    held = transaction.delete("import_rows", "import_id = $import_id", this)
    transaction.delete("imports", "import_id = $import_id", this)
    return Undone(record.import_id, record.file, record.dataset, removed, held - removed, labels)


def _find_posts(connection: Connection) -> None:
    """Make the table `posts`: the rows whose Weibo id can be trusted to name their text."""
    ours, theirs = _WORDS.format("staged.text"), _WORDS.format("stored.text")
    connection.execute(
        f"""CREATE OR REPLACE TEMP TABLE posts AS
        WITH given AS (
            SELECT row, weibo_id AS id, dataset, key, time, label IS NOT NULL AS labelled
            -- One post in two published splits must stay in both.
            FROM staged WHERE weibo_id IS NOT NULL AND published_split IS NULL
        )
        SELECT row, {WEIBO_TEXT_ID} AS text_id, row = kept AS kept
        FROM given JOIN (
            SELECT id, arg_max(row, row + (labelled::BIGINT << 40)) AS kept FROM given GROUP BY id
            -- An id that ends in 0 may have been rounded, and so be shared by two like texts.
            HAVING min(key) = max(key)
                AND (id NOT LIKE '%0' OR count(*) = 1 OR min(time) = max(time))
        ) USING (id)"""
    )
    connection.execute(
        f"""DELETE FROM posts WHERE text_id IN (
            SELECT text_id
            FROM stored.texts AS stored JOIN posts USING (text_id) JOIN staged USING (row)
            WHERE stored.key <> staged.key AND stored.source <> $crawl AND (
                abs(epoch(stored.time) - epoch(staged.time)) <= 60
                AND (contains({ours}, left({theirs}, 8)) OR contains({theirs}, left({ours}, 8)))
            ) IS NOT TRUE
        )""",
        {"crawl": CRAWL_SOURCE},
    )


def _identify(connection: Connection, dataset: str, part: str) -> None:
    """Make the table `identified`: a text_id for each row, but once only for a repeated post.

    A row goes by its Weibo id, or else by its content and by how many like it came before. A copy
    whose ids Excel has ruined finds the texts of the sound file by content, and the reverse.
    """
    _find_posts(connection)
    connection.execute(
        f"""CREATE OR REPLACE TEMP TABLE identified AS
        WITH contents AS (
            SELECT row, {_CONTENT} AS content
            FROM staged ANTI JOIN (FROM posts WHERE NOT kept) USING (row)
        ),
        numbered AS (SELECT row, {_occurrence("row")} AS by_content FROM contents),
        present AS NOT MATERIALIZED (FROM stored.texts WHERE dataset = $dataset),
        other_posts AS (
            SELECT text_id, {_CONTENT} AS content FROM present ANTI JOIN posts USING (text_id)
            WHERE kind <> 'row' AND time IS NOT NULL AND text_id = {WEIBO_TEXT_ID}
        ),
        twins AS (SELECT text_id, {_occurrence("text_id")} AS by_content FROM other_posts)
        SELECT row, CASE
                WHEN posts.text_id IN (SELECT text_id FROM present) THEN posts.text_id
                WHEN by_content IN (SELECT text_id FROM present) THEN by_content
                ELSE coalesce(posts.text_id, twins.text_id, by_content)
            END AS text_id
        FROM numbered LEFT JOIN posts USING (row) LEFT JOIN twins USING (by_content)""",
        {"dataset": dataset, "part": part},
    )


def _occurrence(order: str) -> str:
    return f"xor(content, row_number() OVER (PARTITION BY content ORDER BY {order})::UBIGINT)"


def _add_labels(transaction: Transaction, record: Import, origin: str) -> int:
    given = "SELECT text_id, label FROM staged JOIN identified USING (row) WHERE label IS NOT NULL"
    names = {"label_set": record.label_set, "origin": origin}
    [(changed,)] = transaction.connection.execute(
        f"""SELECT count(*) FROM ({given}) AS given
        JOIN (FROM labels WHERE label_set = $label_set AND origin = $origin) AS earlier
        USING (text_id) WHERE given.label <> earlier.label""",
        names,
    ).fetchall()
    transaction.append(
        "labels",
        f"""SELECT *, $label_set AS label_set, $origin AS origin, $source AS source,
            now() AS labelled_at FROM ({given})""",
        {**names, "source": record.import_id},
    )
    return changed
