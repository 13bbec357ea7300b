"""`demo`, `run`, `train` and `distill`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from weibo_mood.cli.files import Encoding, Sheet
from weibo_mood.cli.options import AsJson, Home, LabelColumn, TextColumn
from weibo_mood.cli.output import print_json, print_lines, print_table
from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.options import ImportOptions, ReadOptions
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.flows.outcome import Outcome
    from weibo_mood.stages.plan import Choice

app = typer.Typer()

Variants = Annotated[
    list[str] | None,
    typer.Option(
        "--variant", help="One of `weibo-mood variants`, or A+B for an ensemble. Repeatable."
    ),
]
Encoder = Annotated[str | None, typer.Option(help="A Hugging Face name, a folder, or starter.")]
Head = Annotated[str | None, typer.Option(help="A head's name, or your own as module:Class.")]
RecipeName = Annotated[
    str | None, typer.Option("--recipe", help="quick, default, best, or a paper's own.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a training or text setting."),
]
LabelSet = Annotated[str | None, typer.Option(help="The label set to train.")]
Language = Annotated[Literal["zh", "en"] | None, typer.Option(help="The report's language.")]


@app.command()
def demo(
    home: Annotated[Path, typer.Option(help="The demo's own workspace.", file_okay=False)] = Path(
        "weibo-mood-demo"
    ),
    variants: Variants = None,
    encoder: Encoder = None,
    language: Language = None,
    as_json: AsJson = False,
) -> None:
    """Run the whole pipeline on sample comments and a local stand-in for Weibo."""
    from weibo_mood.flows.demo import next_steps, run_demo

    workspace, choice = Workspace.at(home), _choice(variants, encoder, None, None)
    show_outcome(lambda: run_demo(workspace, choice, language), as_json)
    if not as_json:
        print_lines("", *next_steps(home))


@app.command()
def run(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Files to import.")
    ] = None,
    keywords: Annotated[
        list[str] | None, typer.Option("--keyword", help="A topic to crawl. Repeatable.")
    ] = None,
    variants: Variants = None,
    encoder: Encoder = None,
    head: Head = None,
    recipe: RecipeName = None,
    changes: Changes = None,
    dataset: Annotated[str | None, typer.Option(help="The data set to fill.")] = None,
    label_set: LabelSet = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    since: Annotated[str | None, typer.Option(help="Crawl from this day on.")] = None,
    until: Annotated[str | None, typer.Option(help="Crawl up to this day.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Most records per topic.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Crawl this server, not Weibo.")] = None,
    language: Language = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Import or crawl, clean, train, evaluate, promote, score and report.

    With no file and no keyword, it crawls the topics in weibo-mood.toml.
    """
    from weibo_mood.flows.launch import launch_run
    from weibo_mood.flows.outcome import Request
    from weibo_mood.settings import Topic

    if not keywords and (limit or base_url):
        raise InputError("--limit and --base-url apply to a crawl. Add --keyword.")
    request = Request(
        files=[str(file.absolute()) for file in files or []],
        importing=ImportOptions(
            dataset, None, label_set, ReadOptions(text_column, label_column, sheet, encoding)
        ),
        topics=[
            Topic(keyword=keyword, dataset=dataset, limit=limit, base_url=base_url)
            for keyword in keywords or []
        ],
        since=since,
        until=until,
        choice=_choice(variants, encoder, recipe, changes, head),
        language=language,
    )
    show_outcome(lambda: launch_run(Workspace.at(home), request), as_json)


@app.command()
def train(
    datasets: Annotated[
        list[str] | None,
        typer.Option(
            "--dataset", help="Repeatable. Default: all that have the label set's labels."
        ),
    ] = None,
    variants: Variants = None,
    encoder: Encoder = None,
    head: Head = None,
    recipe: RecipeName = None,
    changes: Changes = None,
    label_set: LabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Fine-tune, evaluate, register and gate, on what is stored."""
    from weibo_mood.flows.launch import launch_train

    choice = _choice(variants, encoder, recipe, changes, head)
    show_outcome(
        lambda: launch_train(Workspace.at(home), datasets or None, label_set, choice), as_json
    )


@app.command()
def distill(
    teacher: Annotated[
        str | None, typer.Option(help="Any model. Default: the champion, or a student's teacher.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="What the student starts from: starter or new-student.")
    ] = None,
    changes: Changes = None,
    label_set: LabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Train a small, fast student on a teacher's reading of the unlabelled texts, and gate it."""
    from weibo_mood.flows.launch import launch_distill

    choice = _choice(None, encoder, None, changes)
    show_outcome(lambda: launch_distill(Workspace.at(home), teacher, label_set, choice), as_json)


def show_outcome(launch: Callable[[], "Outcome"], as_json: bool) -> None:
    """Print what a flow did, also when some of it failed."""
    from weibo_mood.flows.outcome import IncompleteError

    try:
        outcome = launch()
    except IncompleteError as error:
        _print_outcome(error.outcome, as_json)
        raise
    _print_outcome(outcome, as_json)


def _print_outcome(outcome: "Outcome", as_json: bool) -> None:
    from weibo_mood.flows.outcome import COMPARISON_HEADER, comparison
    from weibo_mood.stages.evaluation.metrics import caveats

    if as_json:
        print_json(asdict(outcome))
        return
    if outcome.models:
        print()
        print_table(COMPARISON_HEADER, comparison(outcome.models))
        best = max(reversed(outcome.models), key=lambda model: model.dev["macro_f1"])
        print_lines("", "F1 is macro-F1.", *caveats(best.test, "test"))
        print_lines(f"Figures and worst errors of {best.variant}: {best.figures}")
    print_lines(*outcome.decisions, *outcome.attention)
    if outcome.report:
        print_lines("", *outcome.findings, f"Report: {outcome.report}")


def _choice(
    variants: list[str] | None,
    encoder: str | None,
    recipe: str | None,
    changes: list[str] | None,
    head: str | None = None,
) -> "Choice":
    from weibo_mood.stages.plan import Choice

    if malformed := [change for change in changes or [] if "=" not in change]:
        raise InputError(f"--set {malformed[0]} has no value. Write it as in --set epochs=3.")
    pairs = (change.split("=", 1) for change in changes or [])
    values: dict[str, str | None] = {key.strip(): value for key, value in pairs}
    # `none` unsets a key, but is the name of a kind of noise.
    values |= {k: None for k, v in values.items() if str(v).lower() == "none" and k != "noise"}
    return Choice(variants or [], encoder, recipe, values, head)
