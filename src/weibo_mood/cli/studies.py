"""`compare` and `study`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import print_json, print_lines, print_table
from weibo_mood.cli.pipeline import Changes, Encoder, RecipeName, _choice
from weibo_mood.errors import InputError
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.flows.findings import Findings
    from weibo_mood.stages.studies.grid import Plan

app = typer.Typer()

Folds = Annotated[int | None, typer.Option(min=2, help="Cross-validate, in place of seeds.")]
Scale = Annotated[float, typer.Option(help="Use this share of the rows, for a smaller run.")]
TestScale = Annotated[float | None, typer.Option(help="The share of test rows. Default: --scale.")]
Out = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="The report's folder. Default: one in the workspace."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the runs and their times.")]
NoTrain = Annotated[bool, typer.Option("--no-train", help="Report on the runs finished so far.")]


@app.command()
def compare(
    datasets: Annotated[list[str], typer.Option("--dataset", help="Repeatable.")],
    variants: Annotated[list[str], typer.Option("--variant", help="Repeatable.")],
    baseline: Annotated[
        str | None,
        typer.Option(help="Default: the first variant, or tfidf-linear if there is only one."),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Runs of each variant. Default: 3.")
    ] = None,
    folds: Folds = None,
    encoder: Encoder = None,
    head: Annotated[str | None, typer.Option(help="A head's name, or module:Class.")] = None,
    recipe: RecipeName = None,
    changes: Changes = None,
    label_set: Annotated[str | None, typer.Option(help="Where the data has several.")] = None,
    scale: Scale = 1.0,
    test_scale: TestScale = None,
    out: Out = None,
    dry_run: DryRun = False,
    no_train: NoTrain = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Train variants over several seeds or folds, and test their gains. Moves no champion."""
    from dataclasses import replace

    from weibo_mood.flows.launch_studies import launch_compare
    from weibo_mood.stages.studies.options import Options
    from weibo_mood.stages.studies.plans import Comparison, plan_comparison

    workspace = Workspace.at(home)
    choice = replace(_choice(variants, encoder, recipe, changes), head=head)
    options = Options(scale, test_scale, seeds, folds, out=_full(out))
    request = (workspace, Comparison(datasets, choice, baseline, label_set), options)
    if dry_run or no_train:
        _look(workspace, plan_comparison(*request), dry_run, as_json)
    else:
        _conduct(lambda: launch_compare(*request), as_json)


@app.command()
def study(
    source: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE",
            help="bert-textcnn, roberta, fgntune, bert-bilstm-attention, or a TOML file.",
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Holds SET/SPLIT.csv.gz. Default: the pulled sets."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(help="A table, data, an arm or AXIS=VALUE. Repeatable."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Default: the study's.")] = None,
    folds: Folds = None,
    changes: Changes = None,
    substitutes: Annotated[
        list[str] | None,
        typer.Option(
            "--substitute", metavar="OLD=NEW", help="Another encoder, for an arm or an encoder."
        ),
    ] = None,
    scale: Scale = 1.0,
    test_scale: TestScale = None,
    out: Out = None,
    show: Annotated[bool, typer.Option("--show", help="Print the study's file, to copy.")] = False,
    dry_run: DryRun = False,
    no_train: NoTrain = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Run a paper's experiment, or your own, and judge its claims. Moves no champion."""
    from weibo_mood.stages.studies.design import study_text

    if show:
        print_lines(*study_text(source).splitlines())
        return
    from weibo_mood.flows.launch_studies import launch_study
    from weibo_mood.stages.studies.options import Options
    from weibo_mood.stages.studies.plans import plan_study

    pairs = [pair.partition("=")[::2] for pair in substitutes or []]
    if not all(old and new for old, new in pairs):
        raise InputError("Write --substitute as in roberta=FacebookAI/xlm-roberta-base.")
    workspace, changed = Workspace.at(home), _choice(None, None, None, changes).changes
    options = Options(
        scale, test_scale, seeds, folds, only or [], changed, dict(pairs), _full(data), _full(out)
    )
    if dry_run or no_train:
        _look(workspace, plan_study(workspace, source, options), dry_run, as_json)
    else:
        _conduct(lambda: launch_study(workspace, source, options), as_json)


def _full(path: Path | None) -> str | None:
    return str(path.expanduser().resolve()) if path else None


def _look(workspace: Workspace, plan: "Plan", dry_run: bool, as_json: bool) -> None:
    from weibo_mood.flows.findings import Findings, forecast
    from weibo_mood.stages.studies.data import examples_of
    from weibo_mood.stages.studies.estimate import duration
    from weibo_mood.stages.studies.report import write_report
    from weibo_mood.stages.studies.trials import Trials

    if not dry_run:
        _print_findings(Findings(write_report(plan, Trials(workspace), [])), as_json)
        return
    expected = forecast(plan, Trials(workspace))
    header = ["run", "encoder", "train_rows", "seconds"]
    rows = [
        (
            r.name,
            r.variant.encoder,
            len(examples_of(r.portion).train.texts),
            expected.seconds.get(r.id),
        )
        for r in expected.runs
    ]
    if as_json:
        runs = [dict(zip(header, row, strict=True)) for row in rows]
        print_json({"seconds": sum(expected.seconds.values()), "runs": runs})
        return
    timed = ([*row[:3], "done" if row[3] is None else duration(row[3])] for row in rows)
    print_table(["run", "encoder", "train rows", "time"], timed)
    print_lines("", str(expected))


def _conduct(launch: Callable[[], "Findings"], as_json: bool) -> None:
    from weibo_mood.flows.findings import UnfinishedError

    try:
        _print_findings(launch(), as_json)
    except UnfinishedError as error:
        _print_findings(error.findings, as_json)
        raise


def _print_findings(findings: "Findings", as_json: bool) -> None:
    report = findings.report
    if as_json:
        tables = {listing.name: listing.records for listing in report.tables}
        found = {"conditions": report.conditions, "tables": tables, "claims": report.claims.records}
        print_json(
            found
            | {"trained": findings.trained, "report": report.path, "run_url": findings.run_url}
        )
        return
    for listing in (*report.tables, report.claims):
        if listing.shown:
            print_lines("", listing.title, "")
            print_table(listing.header, listing.lines)
            print_lines("", *listing.notes)
    print_lines("", *report.conditions, f"Report: {report.path}")
