"""The `weibo-mood` command."""

import io
import logging
import sys

import typer

from weibo_mood.cli import crawl, files, report
from weibo_mood.cli.output import printable
from weibo_mood.errors import WeiboMoodError
from weibo_mood.progress import log

app = typer.Typer(
    help="Read the mood of Weibo: crawl or import, train, score and report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (files, report):
    app.add_typer(commands.app)
app.add_typer(crawl.app, name="crawl")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="weibo-mood")
    except (WeiboMoodError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
