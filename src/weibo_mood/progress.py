"""What a person watching sees: log lines and progress bars, both on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("weibo_mood")

_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def progress(
    description: str, total: int | None, unit: str = "texts", done: int = 0
) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount finished. Quick work shows nothing."""
    from tqdm import tqdm

    class LogLines(tqdm):
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            log.info("%s", self)

        def close(self) -> None:
            self.disable = True

    shared = {"desc": description, "total": total, "initial": done, "unit": f" {unit}"}
    if sys.stderr.isatty():
        bar = tqdm(**shared, smoothing=0, delay=1, dynamic_ncols=True)
    else:
        pause = _SECONDS_BETWEEN_LOG_LINES
        bar = LogLines(**shared, smoothing=0, delay=pause, mininterval=pause, miniters=1, ncols=0)
    with bar:
        yield bar.update
