"""`sql`."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import print_table
from weibo_mood.progress import log
from weibo_mood.workspace import Workspace

app = typer.Typer()

_MOST_ROWS_IN_A_TABLE = 1000


@app.command()
def sql(
    query: Annotated[
        str, typer.Argument(help="A SELECT on texts, clean, labels, examples or predictions.")
    ],
    form: Annotated[
        Literal["table", "csv", "tsv", "json", "jsonl"], typer.Option("--format")
    ] = "table",
    out: Annotated[
        Path | None, typer.Option(help="Write the rows here: .xlsx, .csv, .jsonl, .parquet.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Query the warehouse in DuckDB's SQL."""
    from weibo_mood.stages.ingest.writer import python_rows, write_table
    from weibo_mood.warehouse.query import user_query
    from weibo_mood.warehouse.store import Warehouse

    with user_query(Warehouse(Workspace.at(home)), query) as result:
        if out:
            write_table(result, out)
        elif as_json or form != "table":
            write_table(result, form="json" if as_json else form)
        else:
            rows = (row for batch in result for row in python_rows(batch))
            print_table(result.schema.names, islice(rows, _MOST_ROWS_IN_A_TABLE))
            if next(rows, None):
                log.warning("Only the first 1,000 rows are shown. For all, add --format csv.")
