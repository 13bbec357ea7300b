"""`init`, `up`, `status`, `doctor` and `prune`."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from weibo_mood.cli.options import AsJson, Home
from weibo_mood.cli.output import local_time, print_json, print_lines, print_table
from weibo_mood.workspace import Workspace

app = typer.Typer()

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Default: from the settings.")]


@app.command()
def init(home: Home = None) -> None:
    """Write a commented weibo-mood.toml into the workspace."""
    from weibo_mood.settings import write_settings_template

    workspace = Workspace.at(home)
    write_settings_template(workspace)
    print_lines(
        f"Wrote {workspace.settings_file}",
        "Add your topics there, check with `weibo-mood doctor`, then start `weibo-mood up`.",
    )


@app.command()
def up(prefect_port: Port = None, mlflow_port: Port = None, home: Home = None) -> None:
    """Run the Prefect UI, the MLflow UI and the schedule, until Ctrl-C."""
    from weibo_mood.flows import up as servers

    workspace = Workspace.at(home)

    def announce(addresses: dict[str, str], next_run: datetime | None) -> None:
        print_lines(*_addresses(addresses, next_run), "Ctrl-C stops it all.")

    servers.up(workspace, {"prefect": prefect_port, "mlflow": mlflow_port}, announce)


@app.command()
def status(home: Home = None, as_json: AsJson = False) -> None:
    """Show the last runs, the data's age, the champion and what needs attention."""
    from weibo_mood.flows.status import read_status

    found = read_status(Workspace.at(home))
    if as_json:
        print_json(asdict(found))
        return
    print_lines(
        *(_addresses(found.servers, found.next_run) if found.servers else ["`up` is not running."])
    )
    for version in filter(None, found.champions.values()):
        print_lines(
            f"Champion: {version['name']} ({version['variant']}), test macro-F1 "
            f"{version['test_macro_f1']}, made {local_time(version['created'])}"
        )
    if found.runs:
        print()
        runs = (
            [local_time(run["started"]), run["state"], run["seconds"], " ".join(run["decisions"])]
            for run in found.runs
        )
        print_table(["run", "state", "seconds", "decision"], runs)
    if found.datasets:
        print()
        datasets = (
            [
                d["dataset"],
                f"{d['texts']:,}",
                f"{d['labelled']:,}",
                *map(local_time, (d["newest_text"], d["last_arrival"])),
            ]
            for d in found.datasets
        )
        print_table(["data set", "texts", "labelled", "newest text", "last arrival"], datasets)
    heading = "Needs attention:" if found.attention else "Nothing needs attention."
    print_lines("", heading, *(f"- {note}" for note in found.attention))


@app.command()
def doctor(home: Home = None, as_json: AsJson = False) -> None:
    """Check the set-up."""
    from weibo_mood.flows.doctor import examine

    findings = list(examine(Workspace.at(home)))
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        rows = ([f.check, "ok" if f.ok else "FAILED", f.detail] for f in findings)
        print_table(["check", "result", "detail"], rows)
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)


@app.command()
def prune(
    days: Annotated[float, typer.Option(min=0, help="Keep what is newer than this.")] = 7,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Free old checkpoints and versions that lost. Never data, nor a model that had an alias."""
    from weibo_mood.stages.registry import prune as pruning

    pruned = pruning.prune(Workspace.at(home), days, dry_run)
    if as_json:
        print_json(asdict(pruned))
    else:
        print_lines(
            *pruned.versions,
            *map(str, pruned.leftovers),
            f"{'Would free' if dry_run else 'Freed'} {pruned.bytes_freed / 1e6:,.0f} MB. "
            f"Anything newer than {days:g} days is kept; --days changes that.",
        )


def _addresses(addresses: dict[str, str], next_run: datetime | None) -> list[str]:
    titles = {"prefect": "Prefect UI:", "mlflow": "MLflow UI: "}
    lines = [f"{titles[name]} {url}" for name, url in addresses.items()]
    return [*lines, f"Next run:   {local_time(next_run) or 'none is scheduled'}"]
