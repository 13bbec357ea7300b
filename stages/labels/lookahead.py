"""Scores a random sample of the backlog, so that labelling never waits for all of it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log
from weibo_mood.stages.backlog import store_predictions
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.warehouse import labelling

_MOST_TEXTS = 200_000
_FIRST_BATCH = 64
_SECONDS_PER_BATCH = 2
_SECONDS_PER_MODEL = 120
_SECONDS_BETWEEN_REFRESHES = 30


class _Stopped(Exception):
    pass


def score_sample(desk: Desk, seconds: float, stop: threading.Event | None = None) -> int:
    """Store predictions for as many unlabelled train texts as fit the time. Returns how many."""
    if (scorer := desk.scorer) is None:
        return 0
    with desk.warehouse.connect() as connection:
        sample = labelling.unscored(connection, desk.scope, scorer.name, _MOST_TEXTS)

    def advance(_: int) -> None:
        if stop and stop.is_set():
            raise _Stopped

    done, size, deadline = 0, _FIRST_BATCH, time.monotonic() + seconds
    while done < len(sample) and (started := time.monotonic()) < deadline:
        batch = sample.slice(done, size)
        store_predictions(desk.warehouse, scorer, batch, advance)
        done += len(batch)
        if time.monotonic() - started < _SECONDS_PER_BATCH:
            size *= 3
    return done


@contextmanager
def scoring_ahead(desk: Desk) -> Iterator[None]:
    """While the block runs, score a sample with the champion, and again with each new one."""
    stop = threading.Event()

    def work() -> None:
        sampled = None
        while not stop.is_set():
            try:
                if desk.scorer and desk.scorer.name != sampled:
                    sampled = desk.scorer.name
                    with suppress(_Stopped):
                        score_sample(desk, _SECONDS_PER_MODEL, stop)
                if not stop.wait(_SECONDS_BETWEEN_REFRESHES):
                    desk.refresh()
            except (WeiboMoodError, OSError) as error:
                log.warning("Labelling goes on without fresh predictions: %s", error)

    thread = threading.Thread(target=work, name="scoring ahead", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
