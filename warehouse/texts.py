"""How texts enter the warehouse: once each, with a key, and with the author hashed."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from weibo_mood.keys import text_key
from weibo_mood.warehouse.store import Transaction

CRAWL_SOURCE = "crawl"

# A Weibo id names one text within a data set, however it arrived.
WEIBO_TEXT_ID = "digest(dataset || chr(0) || id)"

AUTHOR_HASH = "left(sha256($salt || {}), 16)"
TOMBSTONE = "digest($salt || {})"
HAS_WEIBO_ID = "(kind <> 'row' AND regexp_full_match(id, '[0-9]{15,18}'))"

# The marks by which a tombstone knows a row whose author is already hashed.
_MARKS = (
    "'id:' || id",
    "'author:' || author",
    f"'author:' || {AUTHOR_HASH.format('author_name')}",
    # A reply names its comment as parent, and its post only in its link.
    "if(kind IN ('comment', 'reply'), 'under:' || parent, NULL)",
    "if(kind IN ('comment', 'reply'), 'under:' || link, NULL)",
    f"if({HAS_WEIBO_ID}, NULL, concat('words:', key, ':', author))",
)


def is_marked(digests: str) -> str:
    """SQL that is true of a text with a mark among the `digest`s of that table."""
    found = (f"{TOMBSTONE.format(mark)} IN (SELECT digest FROM {digests})" for mark in _MARKS)
    return f"coalesce({' OR '.join(found)}, false)"


def with_keys(arriving: pa.Table) -> pa.Table:
    keys = [text_key(text) for text in arriving["text"].to_pylist()]
    return arriving.append_column("key", pa.array(keys, pa.uint64()))


def add_texts(
    transaction: Transaction, query: str, source: str, parameters: Mapping[str, Any] | None = None
) -> int:
    """Store the rows neither stored yet nor forgotten. `query` gives ARRIVING's columns, `key`
    and a unique `text_id`. Returns the number added."""
    any_forgotten = transaction.manifest.files.get("tombstones")
    return transaction.append(
        "texts",
        f"""
        FROM (
            SELECT * REPLACE ({AUTHOR_HASH.format("author")} AS author),
                $source AS source, now() AS arrived_at
            FROM ({query}) ANTI JOIN stored.texts USING (text_id)
        )
        WHERE NOT {is_marked("stored.tombstones") if any_forgotten else "false"}
        """,
        {**(parameters or {}), "salt": transaction.manifest.salt, "source": source},
    )


def add_crawled(transaction: Transaction, arriving: pa.Table) -> int:
    """Store crawled records, which have ARRIVING's schema. Returns the number that were new."""
    transaction.connection.register("arriving", with_keys(arriving))
    if transaction.manifest.files.get("import_rows"):
        # A text that an import brought first is now the crawl's too, and must outlast an undo.
        transaction.append(
            "import_rows",
            f"SELECT $crawl AS import_id, text_id FROM stored.import_rows "
            f"WHERE text_id IN (SELECT {WEIBO_TEXT_ID} FROM arriving) "
            "EXCEPT FROM stored.import_rows WHERE import_id = $crawl",
            {"crawl": CRAWL_SOURCE},
        )
    return add_texts(
        transaction,
        f"SELECT DISTINCT ON (text_id) *, {WEIBO_TEXT_ID} AS text_id FROM arriving",
        CRAWL_SOURCE,
    )
