"""Brings the warehouse's `clean` and `predictions` up to date with its texts, a batch at a time."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from weibo_mood.progress import progress
from weibo_mood.stages.models.saved import Advance, is_small
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.text.in_bulk import prepare_all, workers_for
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse import derived
from weibo_mood.warehouse.schemas import TABLES
from weibo_mood.warehouse.store import Warehouse

_ROWS_PER_CLEANING_BATCH = 100_000
# Each batch is stored as it ends, so a kill loses at most a minute or two of a large model's work.
_ROWS_PER_SCORING_BATCH = {"small": 100_000, "large": 8_192}


def clean_backlog(warehouse: Warehouse, settings: TextSettings) -> int:
    """Clean and cut the texts that have no clean row. Returns their number."""
    method = json.dumps(asdict(settings))
    with (
        derived.uncleaned(warehouse, method, _ROWS_PER_CLEANING_BATCH) as backlog,
        progress("Cleaning", backlog.rows) as advance,
    ):
        workers = workers_for(backlog.rows, settings)
        for batch in backlog.batches:
            rows = prepare_all(batch["text"].to_pylist(), settings, workers)
            derived.add_derived(warehouse, "clean", rows.add_column(0, "text_id", batch["text_id"]))
            advance(len(batch))
        return backlog.rows


def score_backlog(
    warehouse: Warehouse,
    scorer: Scorer,
    datasets: Sequence[str] | None = None,
    shard: tuple[int, int] = (0, 1),
) -> int:
    """Score the texts that this model has not scored. Returns their number.

    With a `shard` of (i, n), only the i-th of n equal shares of them.
    """
    derived.claim_predictions(warehouse, scorer.name, scorer.folder.name)
    batch_rows = _ROWS_PER_SCORING_BATCH["small" if is_small(scorer.info) else "large"]
    with (
        derived.unscored(warehouse, scorer.name, datasets, batch_rows, shard) as backlog,
        progress(f"Scoring with {scorer.name}", backlog.rows) as advance,
    ):
        for batch in backlog.batches:
            store_predictions(warehouse, scorer, batch, advance)
        return backlog.rows


def store_predictions(
    warehouse: Warehouse, scorer: Scorer, texts: pa.RecordBatch | pa.Table, advance: Advance
) -> None:
    """Score rows of `text_id` and `text`. An unreadable text gets a row with no mood."""
    probabilities = scorer.probabilities(texts["text"].to_pylist(), advance)
    count, width = probabilities.shape
    unread = np.isnan(probabilities[:, 0])
    rows = {
        "text_id": texts["text_id"],
        "model": pa.repeat(scorer.name, count),
        "mood": scorer.moods(probabilities),
        "confidence": pa.array(probabilities.max(1), mask=unread),
        "probabilities": pa.MapArray.from_arrays(
            np.arange(count + 1, dtype=np.int32) * width,
            pa.array(scorer.labels).take(np.tile(np.arange(width), count)),
            probabilities.ravel(),
            mask=pa.array(unread),
        ),
    }
    derived.add_derived(warehouse, "predictions", pa.table(rows, TABLES["predictions"]))
