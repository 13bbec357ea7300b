"""Prepares many texts, on several cores."""

import pyarrow as pa
from joblib import Parallel, cpu_count, delayed

from weibo_mood.keys import digest
from weibo_mood.stages.text.prepare import prepare
from weibo_mood.text_settings import TextSettings

# A worker takes a second or two to start.
_FEWEST_TEXTS_FOR_WORKERS = 200_000
_MOST_WORKERS = 4


def workers_for(texts: int, settings: TextSettings) -> int:
    alone = texts < _FEWEST_TEXTS_FOR_WORKERS or settings.core_sentences  # It loads a model.
    return 1 if alone else min(cpu_count(), _MOST_WORKERS)


def prepare_all(texts: list[str], settings: TextSettings, workers: int) -> pa.Table:
    """For each text, in order: `clean_text`, `digest`, `cut` and `dropped`."""
    size = -(-len(texts) // (4 * workers))
    parts = (texts[start : start + size] for start in range(0, len(texts), size))
    return pa.concat_tables(Parallel(workers)(delayed(_prepare)(part, settings) for part in parts))


def _prepare(texts: list[str], settings: TextSettings) -> pa.Table:
    prepared = [prepare(raw, settings) for raw in texts]
    digests = [digest(row.text) if row.text else None for row in prepared]
    return pa.table(
        {
            "clean_text": pa.array([row.text or None for row in prepared], pa.string()),
            "digest": pa.array(digests, pa.uint64()),
            "cut": pa.array([row.cut for row in prepared], pa.bool_()),
            "dropped": pa.array([row.dropped for row in prepared], pa.string()),
        }
    )
