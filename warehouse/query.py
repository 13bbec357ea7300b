"""A user's own SQL, and the few summaries that commands print."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from weibo_mood.errors import InputError
from weibo_mood.warehouse.store import Warehouse

VIEWS = ("texts", "clean", "labels", "examples", "predictions", "imports")
# A PIVOT is a MULTI statement.
_READING = {duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI}


@contextmanager
def user_query(warehouse: Warehouse, sql: str) -> Iterator[pa.RecordBatchReader]:
    with warehouse.connect() as connection:
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type not in _READING:
                raise InputError(
                    "sql takes one SELECT, and only reads. To save the rows, add --out FILE; "
                    "to remove any, use `import --undo` or `forget`."
                )
            yield connection.sql(sql).to_arrow_reader(10_000)
        except duckdb.Error as error:
            raise InputError(f"{error}\nThe views are: {', '.join(VIEWS)}.") from None


def dataset_summaries(warehouse: Warehouse) -> list[dict[str, Any]]:
    query = """
        SELECT dataset, count(*) AS texts,
            count(*) FILTER (text_id IN (SELECT text_id FROM stored.labels)) AS labelled,
            max(time) AS newest_text, max(arrived_at) AS last_arrival
        FROM stored.texts GROUP BY dataset ORDER BY dataset
    """
    with warehouse.connect() as connection:
        return connection.sql(query).to_arrow_table().to_pylist()


def recent_and_earlier(
    warehouse: Warehouse, dataset: str, fewest: int, most: int, earlier_days: int
) -> tuple[list[str], list[str]]:
    """Samples of distinct clean texts: from the data set's last day, and from the days before it.

    The last day stretches back until it holds `fewest` texts.
    """
    query = """
        WITH timed AS MATERIALIZED (
            SELECT digest, any_value(text_id) AS text_id, min(coalesce(time, arrived_at)) AS time
            FROM stored.texts JOIN stored.clean USING (text_id)
            WHERE dataset = $dataset AND dropped IS NULL GROUP BY digest
        ),
        edge AS (
            SELECT least(max(time) - INTERVAL 1 DAY, min(time) - INTERVAL 1 MICROSECOND) AS edge
            FROM (SELECT time FROM timed ORDER BY time DESC LIMIT $fewest)
        ),
        sampled AS (
            SELECT text_id, digest, time > edge AS recent FROM timed, edge
            WHERE time > edge - to_days($days::INTEGER)
            QUALIFY row_number() OVER (PARTITION BY recent ORDER BY digest) <= $most
        )
        SELECT recent, clean_text FROM sampled JOIN stored.clean USING (text_id)
        ORDER BY sampled.digest
    """
    parameters = {"dataset": dataset, "fewest": fewest, "most": most, "days": earlier_days}
    with warehouse.connect() as connection:
        rows = connection.execute(query, parameters).fetchall()
    return [text for recent, text in rows if recent], [text for recent, text in rows if not recent]
