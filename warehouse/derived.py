"""The tables computed from texts, `clean` and `predictions`: what they lack, and adding to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from weibo_mood.warehouse.store import Warehouse

_CLEANED_WITH = "cleaned_with"


@dataclass(frozen=True)
class Backlog:
    rows: int
    batches: Iterator[pa.RecordBatch]  # Of `text_id` and `text`.


@contextmanager
def uncleaned(warehouse: Warehouse, method: str, batch_rows: int) -> Iterator[Backlog]:
    """Texts with no clean row. Rows made by another `method` are dropped first."""
    manifest = warehouse.manifest()
    if manifest.files.get("texts") and manifest.properties.get(_CLEANED_WITH) != method:
        with warehouse.transaction() as transaction:
            transaction.clear("clean")
            transaction.manifest.properties[_CLEANED_WITH] = method
    with _backlog(warehouse, "ANTI JOIN stored.clean USING (text_id)", {}, batch_rows) as backlog:
        yield backlog


@contextmanager
def unscored(
    warehouse: Warehouse,
    model: str,
    datasets: Sequence[str] | None,
    batch_rows: int,
    shard: tuple[int, int],
) -> Iterator[Backlog]:
    lacking = f"""
        ANTI JOIN (FROM stored.predictions WHERE model = $model) USING (text_id)
        WHERE ($datasets::VARCHAR[] IS NULL OR list_contains($datasets::VARCHAR[], dataset))
            AND text_id % {shard[1]:d} = {shard[0]:d}
    """
    with _backlog(
        warehouse, lacking, {"model": model, "datasets": datasets}, batch_rows
    ) as backlog:
        yield backlog


def claim_predictions(warehouse: Warehouse, model: str, model_id: str) -> None:
    """Under another registry the same name is another model, whose predictions must not mix in."""
    key, manifest = f"model_id:{model}", warehouse.manifest()
    if manifest.files.get("texts") and manifest.properties.get(key) != model_id:
        with warehouse.transaction() as transaction:
            if transaction.manifest.properties.get(key, model_id) != model_id:
                transaction.delete("predictions", "model = $model", {"model": model})
            transaction.manifest.properties[key] = model_id


def add_derived(warehouse: Warehouse, table: str, rows: pa.Table) -> None:
    """Another run may have done the same rows meanwhile, or a text may have been removed."""
    identity = "text_id, model" if table == "predictions" else "text_id"
    with warehouse.transaction() as transaction:
        transaction.connection.register("derived", rows)
        transaction.append(
            table,
            f"FROM derived SEMI JOIN stored.texts USING (text_id) "
            f"ANTI JOIN stored.{table} USING ({identity})",
        )


def clean_outcomes(warehouse: Warehouse) -> dict[str, int]:
    """How many texts were kept whole, were cut, or were dropped for each reason."""
    with warehouse.connect() as connection:
        outcome = "coalesce('dropped: ' || dropped, if(cut, 'cut', 'kept whole'))"
        query = f"SELECT {outcome}, count(*) FROM clean GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(connection.execute(query).fetchall())


@contextmanager
def _backlog(
    warehouse: Warehouse, lacking: str, parameters: dict[str, object], batch_rows: int
) -> Iterator[Backlog]:
    with warehouse.connect() as connection:
        source = f"FROM stored.texts {lacking}"
        [(rows,)] = connection.execute(f"SELECT count(*) {source}", parameters).fetchall()
        texts = connection.sql(f"SELECT text_id, text {source}", params=parameters)
        yield Backlog(rows, iter(texts.to_arrow_reader(batch_rows)))
