"""What a person watching sees: log lines and progress bars, both on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("weibo_mood")

_SECONDS_BETWEEN_LOG_LINES = 30


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if not (hasattr(record, "shown_by_bar") and sys.stderr.isatty()):
            tqdm.write(self.format(record), file=sys.stderr)


_STDERR = _Stderr()


def log_to_stderr() -> None:
    log.addHandler(_STDERR)
    log.setLevel(logging.INFO)
    log.propagate = False


@contextmanager
def progress(
    description: str, total: int | None, unit: str = "texts", done: int = 0
) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount finished. Quick work shows nothing.

    A terminal gets a bar. Log files and the Prefect UI get a line every half minute.
    """
    from tqdm import tqdm

    started = logged = time.monotonic()
    shown = {"total": total, "initial": done, "unit": f" {unit}"}
    count = done

    def advance(amount: int) -> None:
        nonlocal count, logged
        count += amount
        bar.update(amount)
        if (now := time.monotonic()) - logged >= _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            line = tqdm.format_meter(count, elapsed=now - started, ncols=0, **shown)
            log.info("%s: %s", description, line.strip(), extra={"shown_by_bar": True})

    hidden = not sys.stderr.isatty()
    with tqdm(desc=description, smoothing=0, delay=1, leave=False, disable=hidden, **shown) as bar:
        yield advance
