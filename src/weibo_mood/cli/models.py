"""`models`: the registry."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weibo_mood.cli.options import AsJson, Home, ModelLabelSet
from weibo_mood.cli.output import local_time, print_json, print_lines, print_table
from weibo_mood.cli.pipeline import show_outcome
from weibo_mood.cli.scoring import print_metrics
from weibo_mood.workspace import Workspace

if TYPE_CHECKING:
    from weibo_mood.stages.registry.promotion import Move
    from weibo_mood.stages.registry.versions import Registry

app = typer.Typer(help="Look at the registry, and choose the champion.", no_args_is_help=True)

Reference = Annotated[
    str, typer.Argument(metavar="MODEL", help="A version, alias or models:/ URI.")
]
Reason = Annotated[str, typer.Option(help="Why, for the log.")]


@app.command("list")
def list_(label_set: ModelLabelSet = None, home: Home = None, as_json: AsJson = False) -> None:
    """List the versions of every label set's model."""
    from weibo_mood.stages.registry.address import may_have_models

    versions = []
    if may_have_models(Workspace.at(home)):
        registry = _registry(home)
        names = [registry.default_label_set(label_set)] if label_set else registry.models()
        versions = [version.summary() for name in names for version in registry.versions(name)]
    if as_json:
        print_json(versions)
    elif not versions:
        print("There are no models yet. Train one with `weibo-mood run FILE`.")
    else:
        columns = ["label_set", "version", "variant", "dev_macro_f1", "test_macro_f1", "verdict"]
        rows = (
            [*(v[name] for name in columns), ", ".join(v["aliases"]), local_time(v["created"])]
            for v in versions
        )
        print_table(
            ["label set", "version", "variant", "dev F1", "test F1", "verdict", "alias", "made"],
            rows,
        )


@app.command()
def show(
    model: Reference = "champion",
    label_set: ModelLabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Show a version's scores, record and verdict."""
    from weibo_mood.stages.evaluation.metrics import caveats
    from weibo_mood.stages.scoring.scorer import Scorer

    registry = _registry(home)
    version = registry.resolve(model, label_set)
    scorer = Scorer(registry.folder(version))
    facts = version.summary() | {
        "uri": f"models:/{version.name}",
        "labels": scorer.labels,
        "folder": str(scorer.folder),
        "run_id": version.run_id,
    }
    if as_json:
        print_json(facts | {"record": version.record, "scores": scorer.scores})
        return
    record = version.record
    settings = record["variant"]
    facts |= {name: record[name] for name in ("datasets", "code_version")}
    facts |= {"created": local_time(version.created), "encoder": settings["encoder"]}
    for part in ("recipe", "text") if settings["encoder"] else ("text",):
        facts[part] = [f"{key}={value}" for key, value in settings[part].items()]
    for key, value in facts.items():
        if value:
            print_lines(f"{key + ':':15}{', '.join(value) if isinstance(value, list) else value}")
    print_lines("", "On test:")
    print_metrics(scorer.scores["test"])
    print_lines(*caveats(scorer.scores["test"], "test"))


@app.command()
def promote(
    model: Reference,
    reason: Reason = "chosen by hand",
    label_set: ModelLabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Make a version the champion, whatever the gate said."""
    from weibo_mood.stages.registry import promotion

    registry = _registry(home)
    version = registry.resolve(model, label_set)
    _report_move(registry, version.label_set, promotion.promote(registry, version, reason), as_json)


@app.command()
def rollback(
    reason: Reason = "rolled back by hand",
    label_set: ModelLabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Give the alias back to the champion before this one."""
    from weibo_mood.stages.registry.promotion import roll_back

    registry = _registry(home)
    label_set = registry.default_label_set(label_set)
    _report_move(registry, label_set, roll_back(registry, label_set, reason), as_json)


@app.command()
def log(label_set: ModelLabelSet = None, home: Home = None, as_json: AsJson = False) -> None:
    """List every promotion and rollback."""
    from weibo_mood.stages.registry.promotion import history

    registry = _registry(home)
    moves = [asdict(move) for move in history(registry, registry.default_label_set(label_set))]
    if as_json:
        print_json(moves)
    else:
        rows = ((move | {"time": local_time(move["time"])}).values() for move in moves)
        print_table(["time", "action", "version", "previous", "by", "reason"], map(list, rows))


@app.command()
def retrain(
    model: Reference, label_set: ModelLabelSet = None, home: Home = None, as_json: AsJson = False
) -> None:
    """Train a version again from its record: the same rows, settings and seed."""
    from weibo_mood.flows.launch import launch_retrain

    show_outcome(lambda: launch_retrain(Workspace.at(home), model, label_set), as_json)


@app.command()
def export(
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="Default: the one that `predict` uses.")
    ] = None,
    out: Annotated[Path, typer.Option(help="A new folder.")] = Path("exported-model"),
    label_set: ModelLabelSet = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Write a model as ONNX, with its tokenizer, to run without weibo-mood."""
    from weibo_mood.stages.models.export import export as write
    from weibo_mood.stages.registry.lookup import find_model

    found = find_model(Workspace.at(home), model, label_set)
    write(found.folder, out)
    if as_json:
        print_json({"model": found.name, "folder": str(out)})
    else:
        print_lines(f'Wrote {found.name} to {out}. Try: python {out / "predict.py"} "今天真开心"')


def _registry(home: Path | None) -> "Registry":
    from weibo_mood.stages.registry.lookup import open_registry

    return open_registry(Workspace.at(home))


def _report_move(registry: "Registry", label_set: str, move: "Move", as_json: bool) -> None:
    from weibo_mood.stages.registry.lookup import refresh_pointers

    refresh_pointers(registry.workspace)
    if as_json:
        print_json(asdict(move))
    else:
        instead = f", in place of version {move.previous}" if move.previous else ""
        print(f"Version {move.version} is the champion of {label_set}{instead}.")
