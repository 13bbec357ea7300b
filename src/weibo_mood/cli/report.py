"""`report`."""

import time
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

import weibo_mood
from weibo_mood.cli.files import Encoding, Sheet
from weibo_mood.cli.options import AsJson, Home, LabelColumn, Model, ModelLabelSet, TextColumn
from weibo_mood.cli.output import print_json, printable
from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.workspace import Workspace

_YEAR_3000 = 32_503_680_000  # Like 1970, as far as every system's clock reaches.

app = typer.Typer()


@app.command()
def report(
    dataset: Annotated[
        list[str] | None,
        typer.Option(help="A topic or data set; repeat it to compare several. Default: all."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Report on this file alone, without storing it.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(help="A day, '2026-05-01 13:00' (Beijing time), or 3d for that long ago."),
    ] = None,
    until: Annotated[str | None, typer.Option(help="As --since. A day counts whole.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file. Default: a new one in the workspace.")
    ] = None,
    language: Annotated[
        Literal["zh", "en"] | None, typer.Option(help="The page's language. Default: zh.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(help="Also save the charts here, as PNG, SVG and CSV.")
    ] = None,
    user_dict: Annotated[
        Path | None, typer.Option(help="Words to keep whole, one to a line, as for jieba.")
    ] = None,
    stop_words: Annotated[
        Path | None, typer.Option(help="More words to leave out, one to a line.")
    ] = None,
    model: Model = None,
    label_set: ModelLabelSet = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page on how people feel, when that changed and why."""
    read = ReadOptions(text_column, label_column, sheet, encoding)
    if file and dataset:
        raise InputError("--file reports on that file alone. Leave out --dataset, or import it.")
    if not file and read != ReadOptions():
        raise InputError("Columns, a sheet and an encoding belong to a file. Name it with --file.")
    start, end = _moment("--since", since), _moment("--until", until)

    from weibo_mood.stages.report.build import write_report
    from weibo_mood.stages.report.words import read_words

    result = write_report(
        Workspace.at(home),
        weibo_mood.load(model, home=home, label_set=label_set),
        datasets=dataset,
        since=start,
        until=end,
        out=out,
        language=language,
        figures=figures,
        user_words=read_words(user_dict) if user_dict else (),
        stop_words=read_words(stop_words) if stop_words else (),
        file=file,
        read=read,
    )
    if as_json:
        print_json(asdict(result))
        return
    for finding in result.findings:
        print(f"- {printable(finding)}")
    print(f"Report: {result.path} (model {printable(result.model)})")
    if figures:
        print(f"Figures: {figures}")


def _moment(option: str, given: str | None) -> datetime | None:
    """Spelt as for a crawl."""
    from weibo_mood.crawlers.times import BEIJING, given_time

    if given is None:
        return None
    seconds = given_time(given, option, int(time.time()))
    return datetime.fromtimestamp(min(max(0, seconds), _YEAR_3000), BEIJING)
