"""`report`."""

from contextlib import suppress
from dataclasses import asdict
from datetime import date, datetime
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
        str | None, typer.Option(help="The first day (2024-03-01) or time, in Beijing time.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="The last day, which is included; or the time to stop at.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file. Default: a new one in the workspace.")
    ] = None,
    language: Annotated[Literal["zh", "en"], typer.Option(help="The page's language.")] = "zh",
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


def _moment(option: str, written: str | None) -> date | datetime | None:
    if written is None:
        return None
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%Y%m%d"):
        with suppress(ValueError):
            return datetime.strptime(written, form).date()  # noqa: DTZ007  Only a day is kept.
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        raise InputError(
            f'{option} {written} is not a date. Write it as 2024-03-01 or "2024-03-01 18:30".'
        ) from None
