"""`predict` and `evaluate`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import weibo_mood
from weibo_mood.cli.files import Encoding, Sheet
from weibo_mood.cli.options import AsJson, Home, LabelColumn, Model, ModelLabelSet, TextColumn
from weibo_mood.cli.output import print_json, print_lines, print_table
from weibo_mood.errors import InputError
from weibo_mood.progress import log
from weibo_mood.stages.ingest.options import ReadOptions

if TYPE_CHECKING:
    from weibo_mood.stages.scoring.scorer import Scorer

app = typer.Typer()

Folded = Annotated[
    Literal["polarity"] | None,
    typer.Option("--labels", help="Fold the moods into positive, neutral and negative."),
]


@app.command()
def predict(
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...")] = None,
    file: Annotated[Path | None, typer.Option(help="Score each row of this file.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the file's rows here: .xlsx, .csv, .jsonl, .parquet.")
    ] = None,
    model: Model = None,
    label_set: ModelLabelSet = None,
    labels: Folded = None,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Below this confidence, the mood is `unsure`.")
    ] = 0,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Give the mood of texts, or of each row of a file."""
    if bool(texts) == bool(file):
        raise InputError('Give either texts, as in predict "今天真开心", or --file FILE.')
    if file:
        from weibo_mood.stages.ingest.predict_file import check_output, predict_file

        check_output(file, out)
        reading = ReadOptions(text_column, None, sheet, encoding)
        scorer = _load(model, label_set, home).answering(labels, min_confidence)
        rows = predict_file(scorer, file, out, reading, as_json)
        if out:
            log.info("Wrote %s rows to %s.", f"{rows:,}", out)
        return
    if out:
        raise InputError("--out goes with --file. To save these answers, redirect --json.")
    # Unlike Path.is_file, this takes a text of any length.
    if named := next((text for text in texts or [] if os.path.isfile(text)), None):  # noqa: PTH113
        raise InputError(f"{named} is a file. To score its rows: predict --file {named}")
    answers = _load(model, label_set, home).answering(labels, min_confidence).predict(texts or [])
    if as_json:
        print_json(answers)
    else:
        print_table(list(answers[0]), ([_rounded(v) for v in row.values()] for row in answers))


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Texts with their true labels.")],
    model: Model = None,
    label_set: ModelLabelSet = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    folded: Folded = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on a labelled file."""
    from weibo_mood.stages.evaluation.evaluate import evaluate_rows
    from weibo_mood.stages.evaluation.metrics import caveats
    from weibo_mood.stages.ingest.labelled import read_labelled

    texts, labels = read_labelled(file, ReadOptions(text_column, label_column, sheet, encoding))
    scorer = _load(model, label_set, home).answering(folded)
    metrics = evaluate_rows(scorer, file.name, texts, labels)
    for note in caveats(metrics, file.name):
        log.warning("%s", note)
    if as_json:
        print_json(metrics)
    else:
        print_metrics(metrics)


def print_metrics(metrics: dict[str, Any]) -> None:
    def cell(scores: dict[str, Any], name: str) -> str:
        return "{:.4f} ({:.3f} to {:.3f})".format(scores[name], *scores[f"{name}_interval"])

    names = ("precision", "recall", "f1")
    rows = [
        [label, f"{scores['rows']:,}", *(cell(scores, name) for name in names)]
        for label, scores in metrics["per_class"].items()
    ]
    rows.append(["macro", f"{metrics['rows']:,}", *(cell(metrics, f"macro_{n}") for n in names)])
    print_table(["class", "rows", "precision", "recall", "F1"], rows)
    print_lines("", f"Accuracy {cell(metrics, 'accuracy')}. In brackets: 95% bootstrap intervals.")
    if "coverage" in metrics:
        print_lines("", f"Calibration error {metrics['calibration_error']:.3f}.", "")
        points = (
            [f"{p['min_confidence']:g}", f"{p['coverage']:.1%}", f"{p['accuracy']:.4f}"]
            for p in metrics["coverage"]
        )
        print_table(["--min-confidence", "texts answered", "their accuracy"], points)


def _load(model: str | None, label_set: str | None, home: Path | None) -> "Scorer":
    scorer = weibo_mood.load(model, home=home, label_set=label_set)
    log.info("Model: %s (%s)", scorer.name, scorer.info.variant.name)
    return scorer


def _rounded(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
