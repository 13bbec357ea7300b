"""`crawl`."""

import typer

app = typer.Typer(help="Collect posts and comments.", no_args_is_help=True)
