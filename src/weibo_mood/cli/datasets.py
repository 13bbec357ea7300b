"""`datasets list` and `datasets pull`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import print_json, print_lines, print_table
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.stages.ingest.public_sets import PublicSet

app = typer.Typer(help="Download public data sets.", no_args_is_help=True)


@app.command("list")
def list_(home: Home = None, as_json: AsJson = False) -> None:
    """Show the sets that can be pulled."""
    from weibo_mood.stages.ingest.public_sets import catalogue

    workspace, sets = Workspace.at(home), catalogue().values()
    if as_json:
        print_json([_described(public, workspace) for public in sets])
        return
    print_table(
        ["set", "texts", "labels", "rows", "pulled"],
        (
            [
                public.name,
                public.about,
                public.label_set,
                ", ".join(f"{part.split} {part.rows:,}" for part in public.parts),
                "yes" if public.is_pulled(workspace) else "",
            ]
            for public in sets
        ),
    )
    print_lines("", "They are for research only. `weibo-mood datasets pull NAME` gives the credit.")


@app.command()
def pull(
    name: Annotated[str, typer.Argument(help="A set from `datasets list`.")],
    base_url: Annotated[
        str | None, typer.Option(help="A mirror of raw.githubusercontent.com.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Download a set from its pinned commit, check it, and keep it in the workspace."""
    from weibo_mood.stages.ingest import public_sets

    workspace, public = Workspace.at(home), public_sets.find_set(name)
    fetched = public_sets.pull(workspace, public, base_url or public_sets.GITHUB)
    commands = _next_commands(public, public.folder(workspace), home)
    if as_json:
        print_json({**_described(public, workspace), "fetched": fetched, "commands": commands})
        return
    state = "pulled into" if fetched else "already in"
    rows = sum(part.rows for part in public.parts)
    print_lines(f"{name}: {rows:,} rows, {state} {public.folder(workspace)}", *public.notice())
    print_lines("", "To use it:", *(f"  {command}" for command in commands))


def _described(public: "PublicSet", workspace: Workspace) -> dict[str, Any]:
    from weibo_mood.stages.ingest.public_sets import TERMS

    place = {"folder": public.folder(workspace), "pulled": public.is_pulled(workspace)}
    return {**asdict(public), "terms": TERMS, **place}


def _next_commands(public: "PublicSet", folder: Path, home: Path | None) -> list[str]:
    """A sub-folder holds the same texts in other units, so it stays out."""
    files = {part.split: str(part.file(folder)) for part in public.parts if "/" not in part.split}
    commands = [["import", *files.values()]]
    if files.keys() & {"train", "all"}:
        commands.append(["run", *files.values()])
    if "test" in files:
        commands.append(["evaluate", files["test"]])
    place = ["--home", str(home)] if home else []
    return [shlex.join(["weibo-mood", *command, *place]) for command in commands]
