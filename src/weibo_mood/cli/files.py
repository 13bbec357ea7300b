"""`import` and `check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from weibo_mood.cli.options import AsJson, Home, LabelColumn, TextColumn
from weibo_mood.cli.output import print_json, print_lines, print_table, printable
from weibo_mood.errors import InputError
from weibo_mood.progress import log
from weibo_mood.stages.ingest.options import ImportOptions, ReadOptions
from weibo_mood.workspace import Workspace

Sheet = Annotated[
    str | None, typer.Option(help="The workbook's sheet. Default: the one with a text column.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The file's encoding, such as gb18030. Default: detected.")
]

app = typer.Typer()


@app.command("import")
def import_(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="CSV, TSV, Excel, JSON, JSON Lines, Parquet or plain lines, gzipped or not.",
            metavar="FILE",
            show_default=False,
        ),
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(help="Default: the file's name, or its folder's for train, dev and test."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, dev, test or none. Default: by the file's name.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    label_set: Annotated[
        str | None, typer.Option(help="The label set to join or start. Default: by the labels.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    undo: Annotated[
        bool,
        typer.Option(
            "--undo", help="Undo the imports named by file or id; with none named, the last."
        ),
    ] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Read files into the warehouse, or undo an import."""
    options = ImportOptions(
        dataset, split, label_set, ReadOptions(text_column, label_column, sheet, encoding)
    )
    if undo and options != ImportOptions():
        raise InputError("--undo takes only files or import ids. Leave the other options out.")
    if not undo and not files:
        raise InputError("There is nothing to import. Name a file: weibo-mood import comments.csv")

    from weibo_mood.stages.ingest.importer import LAST, import_files, undo_imports
    from weibo_mood.stages.labels.check import check_imported

    workspace = Workspace.at(home)
    imported = [] if undo else import_files(workspace, files or [], options)
    results = undo_imports(workspace, files or [LAST]) if undo else imported
    if as_json:
        print_json([asdict(result) for result in results])
    else:
        print_lines(*map(str, results))
    for line in check_imported(workspace, imported):
        log.warning("%s", printable(line))


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(help="A data set in the warehouse.")],
    label_set: Annotated[
        str | None, typer.Option(help="Whose labels to check. Default: the one last labelled.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Look for repeats, conflicting labels, leaks, tiny classes and giveaway tokens."""
    from weibo_mood.stages.labels.check import check_dataset

    found = check_dataset(Workspace.at(home), dataset, label_set)
    if as_json:
        print_json({**asdict(found), "findings": found.findings()})
        return
    print_lines(found.heading())
    if found.classes:
        splits = list(found.splits)
        rows = (
            [label, *(f"{counts.get(split, 0):,}" for split in splits)]
            for label, counts in found.classes.items()
        )
        print_lines("")
        print_table(["label", *splits], rows)
    print_lines("", *(found.findings() or ["Nothing to distrust was found."]))
    if found.conflicts:
        print_lines("")
        rows = ([", ".join(row.labels), f"{row.rows:,}", row.text] for row in found.conflicts)
        print_table(["conflicting labels", "rows", "text"], rows)
