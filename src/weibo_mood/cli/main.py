"""The `weibo-mood` command."""

import io
import os
import sys

import typer

from weibo_mood.cli import (
    crawl,
    datasets,
    files,
    labels,
    models,
    operate,
    pipeline,
    report,
    scoring,
    sql,
    studies,
)
from weibo_mood.cli.output import printable
from weibo_mood.errors import WeiboMoodError, explain
from weibo_mood.progress import log_to_stderr

app = typer.Typer(
    help="Read the mood of Weibo: crawl or import, train, score and report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (pipeline, scoring, files, labels, report, studies, sql, operate):
    app.add_typer(commands.app)
app.add_typer(crawl.app, name="crawl")
app.add_typer(datasets.app, name="datasets")
app.add_typer(labels.labels_app, name="labels")
app.add_typer(models.app, name="models")


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Chinese arguments and paths have arrived mangled, and only a fresh start can mend both.
        arguments = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    log_to_stderr()
    try:
        app(prog_name="weibo-mood")
    except (WeiboMoodError, OSError) as error:
        print(f"Error: {printable(explain(error))}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
