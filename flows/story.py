"""What a run's page in the Prefect UI shows: our log lines, and an artifact for each stage."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.exceptions import MissingContextError

from weibo_mood.progress import log
from weibo_mood.stages.markdown import plain


class _ToCurrentRun(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, record.getMessage())


log.addHandler(_ToCurrentRun())
log.setLevel(logging.INFO)
log.propagate = False


def tell(stage: str, *lines: str) -> None:
    """Log the lines, and pin them to the run."""
    for line in lines:
        log.info("%s", line)
    pin(stage, *(plain(part) for line in lines for part in line.splitlines()))


def pin(stage: str, *markdown: str) -> None:
    create_markdown_artifact("\n\n".join(markdown), key=stage)


def tally(rows: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} {what}" for what, count in rows.items())
