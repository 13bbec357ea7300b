"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Home = Annotated[
    Path | None,
    typer.Option(
        help="The workspace folder. Default: WEIBO_MOOD_HOME, else ./weibo-mood-data.",
        file_okay=False,
        show_default=False,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Model = Annotated[
    str | None,
    typer.Option(help="An alias, version, models:/ URI, folder or starter. Default: the champion."),
]
ModelLabelSet = Annotated[
    str | None,
    typer.Option("--label-set", help="Whose models to use. Default: the label set last trained."),
]
TextColumn = Annotated[str | None, typer.Option(help="The column that holds the text.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column that holds the label.")]
