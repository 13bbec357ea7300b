"""How texts enter the warehouse: once each, with a key, and with the author hashed."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from weibo_mood.keys import text_key
from weibo_mood.warehouse.store import Transaction

CRAWL_SOURCE = "crawl"

# A Weibo id names one text within a data set, however it arrived.
WEIBO_TEXT_ID = "digest(dataset || chr(0) || id)"


def with_keys(arriving: pa.Table) -> pa.Table:
    keys = [text_key(text) for text in arriving["text"].to_pylist()]
    return arriving.append_column("key", pa.array(keys, pa.uint64()))


def add_texts(
    transaction: Transaction, query: str, source: str, parameters: Mapping[str, Any] | None = None
) -> int:
    """Store the rows not stored yet. `query` gives ARRIVING's columns, `key` and a unique
    `text_id`. Returns the number added."""
    return transaction.append(
        "texts",
        f"""
        SELECT * REPLACE (left(sha256($salt || author), 16) AS author),
            $source AS source, now() AS arrived_at
        FROM ({query}) ANTI JOIN stored.texts USING (text_id)
        """,
        {**(parameters or {}), "salt": transaction.manifest.salt, "source": source},
    )


def add_crawled(transaction: Transaction, arriving: pa.Table) -> int:
    """Store crawled records, which have ARRIVING's schema. Returns the number that were new."""
    transaction.connection.register("arriving", with_keys(arriving))
    return add_texts(
        transaction,
        f"SELECT DISTINCT ON (text_id) *, {WEIBO_TEXT_ID} AS text_id FROM arriving",
        CRAWL_SOURCE,
    )
