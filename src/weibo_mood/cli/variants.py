"""`variants`."""

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import print_json, print_table

app = typer.Typer()


@app.command()
def variants(home: Home = None, as_json: AsJson = False) -> None:
    """List the models that --variant takes."""
    from weibo_mood.stages.models.variants import describe_variants

    rows = describe_variants()
    if as_json:
        print_json(rows)
    else:
        print_table([name.replace("_", " ") for name in rows[0]], [[*row.values()] for row in rows])
