"""`annotate`, `labels export`, `labels import`, `labels from-emoticons` and `forget`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from weibo_mood.cli.files import Encoding, Sheet
from weibo_mood.cli.options import AsJson, Home, Model, TextColumn
from weibo_mood.cli.output import print_json, print_lines, printable
from weibo_mood.errors import InputError
from weibo_mood.progress import log
from weibo_mood.stages.ingest.options import ReadOptions
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.stages.labels.desk import Desk
    from weibo_mood.stages.labels.scheme import Request

Labels = Annotated[
    str | None,
    typer.Option(help="The classes in the order of their keys, such as 正面,中性,负面."),
]
LabelSet = Annotated[
    str | None,
    typer.Option(help="The label set to join or start. Default: last labelled, or last trained."),
]
Datasets = Annotated[
    list[str] | None,
    typer.Option("--dataset", help="Offer only this data set's texts. May be repeated."),
]

_ELSEWHERE = """\
These may still hold the texts, and are yours to clear:
  reports written earlier ({0.reports}, and copies sent to others)
  tables of worst errors ({0.evaluations}, and each run's artifacts in MLflow)
  the predictions and examples of comparisons and studies ({0.studies})
  the files that you imported or exported, replies that a crawl saved, and backups
  an interrupted crawl's last records ({0.crawl_state}), until the next crawl
  the weights of models that learnt from them ({0.models}, {0.checkpoints}, MLflow)"""

app = typer.Typer()
labels_app = typer.Typer(
    help="Label texts in a spreadsheet, or by emoticons.", no_args_is_help=True
)


@app.command()
def annotate(
    labels: Labels = None,
    label_set: LabelSet = None,
    datasets: Datasets = None,
    model: Model = None,
    language: Annotated[
        Literal["zh", "en"] | None,
        typer.Option(help="The page's language. Default: the browser's."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    home: Home = None,
) -> None:
    """Label texts in a local page, starting with those that the model is least sure of."""
    import threading
    import webbrowser

    from weibo_mood.stages.labels import server

    def ready(address: str, desk: "Desk") -> None:
        order = f"by {desk.scorer.name}" if desk.scorer else "at random, as there is no model yet"
        classes = ", ".join(desk.scheme.classes)
        log.info("%s", printable(f"Labelling in {desk.scheme.label_set}: {classes}."))
        log.info("Texts are chosen %s. Each label is saved as you give it; Ctrl-C stops.", order)
        print(address, flush=True)
        if browser:  # Some browsers' commands return only when their window closes.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    request = _request(labels, label_set, datasets, model)
    server.annotate(Workspace.at(home), request, port, language, ready)


@labels_app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The sheet to write: .xlsx, .csv or .tsv.")],
    rows: Annotated[int, typer.Option(min=1, max=20_000, help="How many texts.")] = 200,
    review: Annotated[
        bool, typer.Option("--review", help="Export the labels that are probably wrong instead.")
    ] = False,
    labels: Labels = None,
    label_set: LabelSet = None,
    datasets: Datasets = None,
    model: Model = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Write the texts that the page would offer next, with an empty label column."""
    from weibo_mood.stages.labels.sheet import NEW, REVIEW, export_sheet

    request = _request(labels, label_set, datasets, model)
    done = export_sheet(Workspace.at(home), file, request, rows, REVIEW if review else NEW)
    if as_json:
        print_json(asdict(done))
    else:
        print(printable(f"{done.file}: {done.rows:,} texts to label in {done.label_set}"))
        log.info("Fill in the label column, then run: weibo-mood labels import %s", file)


@labels_app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A sheet from `labels export`, filled in.")],
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the labels that this sheet added.")
    ] = False,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Store a sheet's labels as a person's: all of them, or none if one is wrong."""
    from weibo_mood.stages.labels.sheet import import_sheet, undo_sheet

    arguments = Workspace.at(home), file, ReadOptions(text_column, None, sheet, encoding)
    if undo:
        result = {"removed": undo_sheet(*arguments)}
        line = f"Labels taken back: {result['removed']:,}"
    else:
        done = import_sheet(*arguments)
        result = asdict(done)
        line = f"{done.file}: {done.added:,} stored in {done.label_set}" + _others(
            (done.changed, "of them changing an earlier label"),
            (done.already_stored, "stored already"),
            (done.blank, "left blank"),
            (done.gone, "for texts that have been removed"),
        )
    print_json(result) if as_json else print(printable(line))


@labels_app.command("from-emoticons")
def from_emoticons(
    datasets: Annotated[
        list[str] | None, typer.Option("--dataset", help="Repeatable. Default: all data sets.")
    ] = None,
    label_set: Annotated[
        str | None,
        typer.Option(help="Default: the one that people last labelled in, else six-moods."),
    ] = None,
    per_class: Annotated[
        int | None, typer.Option(min=1, help="The most texts to label in each class.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take these labels back.")] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Give train texts weak labels by their emoticons, which training then never sees."""
    from weibo_mood.stages.labels.emoticons import label_by_emoticons, undo_emoticon_labels

    workspace = Workspace.at(home)
    if undo:
        removed = undo_emoticon_labels(workspace, label_set, datasets)
        print_json({"removed": removed}) if as_json else print(f"Labels taken back: {removed:,}")
    else:
        done = label_by_emoticons(workspace, label_set, datasets, per_class)
        print_json(asdict(done)) if as_json else print_lines(*done.lines())


@app.command()
def forget(
    posts: Annotated[
        list[str] | None,
        typer.Argument(help="A post's link or id, or a comment's id.", metavar="POST..."),
    ] = None,
    authors: Annotated[
        list[str] | None,
        typer.Option("--author", help="An account's id or link. May be repeated."),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--author-name", help="A screen name, for files that gave no account ids."),
    ] = None,
    with_comments: Annotated[
        bool, typer.Option("--with-comments", help="Also remove what others wrote under them.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would go, and change nothing.")
    ] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Remove a post's or an author's texts for good, and keep them from coming back."""
    if not (posts or authors or names):
        raise InputError("Name what to forget: a post's link or id, or --author ID.")

    from weibo_mood.warehouse import forget as forgetting
    from weibo_mood.weibo_ids import link_to, post_id, user_id

    workspace = Workspace.at(home)
    done = forgetting.forget(
        workspace,
        {mid: link_to(mid) for mid in map(post_id, posts or ())},
        [*map(user_id, authors or ()), *(name.strip().removeprefix("@") for name in names or ())],
        with_comments=with_comments,
        dry_run=dry_run,
    )
    if as_json:
        print_json({**asdict(done), "dry_run": dry_run})
    else:
        places = ", ".join(f"{count:,} in {name}" for name, count in done.datasets.items())
        print(f"{'Would remove' if dry_run else 'Removed'}:")
        print(printable(f"  texts: {done.texts:,} ({places or 'none is stored'})"))
        print(f"  labels: {done.labels:,}\n  predictions: {done.predictions:,}")
        if done.comments_kept:
            print(f"Others' comments kept: {done.comments_kept:,}. --with-comments removes them.")
        if done.copies_kept:
            print(f"Texts kept that have the same words but may be others': {done.copies_kept:,}.")
    if not dry_run:
        log.info("Later crawls and imports will leave them out.")
        log.info("%s", _ELSEWHERE.format(workspace))


def _request(
    labels: str | None, label_set: str | None, datasets: list[str] | None, model: str | None
) -> "Request":
    from weibo_mood.stages.labels.scheme import Request

    classes = None if labels is None else re.split("[,，、]", labels)
    return Request(classes, label_set, datasets, model)


def _others(*counts: tuple[int, str]) -> str:
    return "".join(f", {count:,} {what}" for count, what in counts if count)
