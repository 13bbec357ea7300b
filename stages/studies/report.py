"""Writes what a plan's finished runs show: Markdown, CSV, LaTeX, figures and predictions."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from weibo_mood.stages.markdown import plain
from weibo_mood.stages.studies import listings
from weibo_mood.stages.studies.claims import claims_listing
from weibo_mood.stages.studies.figures import draw
from weibo_mood.stages.studies.grid import Plan
from weibo_mood.stages.studies.markup import Listing, latex, markdown, write_csv, write_text
from weibo_mood.stages.studies.options import shown
from weibo_mood.stages.studies.results import Results, results_of
from weibo_mood.stages.studies.trials import Trials


@dataclass(frozen=True)
class Report:
    path: Path
    conditions: list[str]
    tables: list[Listing]  # The scores.
    claims: Listing
    shareable: list[Path]  # The files that quote no text.


def write_report(plan: Plan, store: Trials, failures: list[str]) -> Report:
    measured = [results_of(plan, block, store) for block in plan.blocks]
    conditions, claims = _conditions(plan, store), claims_listing(plan, measured)
    page = [f"# {plain(plan.study.title or plan.name)}"]
    page.append("\n".join(f"- {plain(line)}" for line in (*conditions, *failures)))
    tables, shareable = [], []

    def add(listing: Listing, quotes_texts: bool = False) -> None:
        if listing.shown:
            path = plan.out / "tables" / f"{listing.name}.csv"
            write_csv(path, listing.records)
            write_text(path.with_suffix(".tex"), latex(listing))
            page.append(markdown(listing))
            shareable.extend([] if quotes_texts else [path, path.with_suffix(".tex")])

    add(claims)
    for results in measured:
        block = results.block
        tables.append(listings.scores_listing(plan, results))
        add(tables[-1])
        if not results.finished_rows():
            continue
        if any(len(row.tries) > 1 for row in block.rows):
            add(listings.tuning_listing(plan, block, store))
        if "precision" in block.table.figures:
            add(listings.precision_listing(results))
        add(listings.examples_listing(results), quotes_texts=True)
        for title, file in draw(plan.study, results, plan.out / "figures").items():
            page.append(f"![{plain(title)}](figures/{quote(file.name)})")
            shareable.append(file)
        write_csv(plan.out / "predictions" / f"{block.name}.csv", _predictions(plan, results))
    add(listings.data_listing(plan))
    write_text(plan.out / "report.md", "\n\n".join(page) + "\n")
    return Report(plan.out / "report.md", conditions, tables, claims, shareable)


def _conditions(plan: Plan, store: Trials) -> list[str]:
    options, runs = plan.options, store.all_runs(plan)
    finished = list(filter(None, (store.get(run.id) for run in runs)))
    hardware = sorted({trial.training.get("hardware", "") for trial in finished} - {""})
    test_scale = f" (test {options.test_scale:g})" if options.test_scale else ""
    lines = [
        f"Scale {options.scale:g}{test_scale}; {'folds' if options.folds else 'seeds'}: "
        f"{plan.repeats}; {len(finished)} of {len(runs)} runs finished; "
        f"weibo-mood {version('weibo-mood')} on {' and '.join(hardware) or 'CPU'}."
    ]
    if options.only:
        lines.append(f"Only: {', '.join(options.only)}.")
    if options.changes:
        changes = (f"{key}={shown(value)}" for key, value in options.changes.items())
        lines.append(f"Set for every row: {', '.join(changes)}.")
    lines += dict.fromkeys(
        f"{row.place['arm']} ran on {row.first.variant.encoder}, in place of {row.asked_encoder}."
        for row in plan.rows()
        if row.first.variant.encoder != row.asked_encoder
    )
    return lines


def _predictions(plan: Plan, results: Results) -> list[dict[str, Any]]:
    """A line for each test row, with each run's guess and its confidence."""
    folds, records = plan.options.folds, []
    for fold, test in enumerate(results.tests[: folds or 1]):
        columns: dict[str, Any] = {"text": test.texts, "label": test.labels}
        columns |= {"fold": [fold + 1] * len(test.texts)} if folds else {}
        for row in results.block.rows:
            for repeat in [fold] if folds else range(plan.repeats):
                if trial := results.trials[row.name][repeat]:
                    seed = next(iter(row.tries.values()))[repeat].variant.recipe.seed
                    name = f"{row.name} guess" if folds else f"{row.name} seed {seed}"
                    sure = trial.probabilities.max(1).astype(float).round(4)
                    columns[name] = trial.guesses
                    columns[f"{name} confidence"] = np.where(
                        np.isnan(sure), np.array(None), sure
                    ).tolist()
        records += [
            dict(zip(columns, at, strict=True)) for at in zip(*columns.values(), strict=True)
        ]
    return records
