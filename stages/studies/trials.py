"""A finished run: its test probabilities, scores and costs. It keeps no model and no text."""

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weibo_mood.durable import new_folder, write_json
from weibo_mood.errors import InputError
from weibo_mood.stages.evaluation.evaluate import has_learnt
from weibo_mood.stages.evaluation.metrics import measure
from weibo_mood.stages.models.saved import GRAPH, RANGES
from weibo_mood.stages.plan import model_id
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.studies.data import Portion, examples_of, unlabelled_of
from weibo_mood.stages.studies.grid import Plan, Row, Run
from weibo_mood.stages.training.fit import fit
from weibo_mood.workspace import Workspace

_FORMAT_VERSION = 1
_RECORD, _PROBABILITIES = "trial.json", "probabilities.npy"


@dataclass(frozen=True)
class Trial:
    folder: Path
    encoder: str  # Or the head, where there is none.
    labels: list[str]
    scores: dict[str, Any]  # On dev and on test.
    training: dict[str, Any]
    model_bytes: int
    texts_per_second: float  # Of scoring.
    seconds: float  # Of training and scoring.
    work: float  # What the estimate counted for it.

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        return np.load(self.folder / _PROBABILITIES)

    @cached_property
    def guesses(self) -> list[str | None]:
        unread, best = np.isnan(self.probabilities[:, 0]), self.probabilities.argmax(1)
        return np.array([*self.labels, None], object)[np.where(unread, -1, best)].tolist()


class Trials:
    """The workspace's finished runs, which all comparisons and studies share."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._read: dict[str, Trial] = {}

    def get(self, run_id: str) -> Trial | None:
        folder = self.workspace.trials / run_id
        if run_id not in self._read and folder.exists():
            stored = json.loads((folder / _RECORD).read_bytes())
            if stored.pop("format") != _FORMAT_VERSION:
                raise InputError(f"{folder} is from a newer weibo-mood. Upgrade, or remove it.")
            self._read[run_id] = Trial(folder, **stored)
        return self._read.get(run_id)

    def newest_first(self) -> Iterator[Trial]:
        records = self.workspace.trials.glob(f"[!.]*/{_RECORD}")
        ordered = sorted(records, key=lambda record: record.stat().st_mtime, reverse=True)
        return filter(None, (self.get(record.parent.name) for record in ordered))

    def chosen_try(self, row: Row, repeat: int) -> str | None:
        """The best on dev: at the first seed, or in this fold, as others hold its test rows."""
        judged = repeat if row.first.portion.folds else 0
        scores = {
            name: trial.scores["dev"]["macro_f1"]
            for name, runs in row.tries.items()
            if (trial := self.get(runs[judged].id))
        }
        return max(scores, key=scores.__getitem__, default=None)

    def lacks_a_try(self, row: Row, repeat: int) -> bool:
        judged = repeat if row.first.portion.folds else 0
        return not all(self.get(runs[judged].id) for runs in row.tries.values())

    def of_row(self, row: Row, repeat: int) -> Trial | None:
        name = self.chosen_try(row, repeat)
        return None if name is None else self.get(row.tries[name][repeat].id)

    def runs_for(self, plan: Plan, repeat: int) -> list[Run]:
        """What one seed or fold needs. Until tuning has chosen, its first try stands in."""
        runs: dict[str, Run] = {}
        for row in plan.rows():
            tuning = repeat == 0 or plan.options.folds
            chosen = self.chosen_try(row, repeat)
            names = list(row.tries) if tuning else [chosen or next(iter(row.tries))]
            runs |= {row.tries[name][repeat].id: row.tries[name][repeat] for name in names}
        return list(runs.values())

    def all_runs(self, plan: Plan) -> list[Run]:
        return [run for repeat in range(plan.repeats) for run in self.runs_for(plan, repeat)]


def run_trial(workspace: Workspace, run: Run, work: float) -> None:
    """After a kill, the same call goes on from the run's checkpoint."""
    examples, model = examples_of(run.portion), workspace.checkpoints / run.id
    if not model.exists():
        _make_model(workspace, run, model)
    # Rounding to int8 can move a score by as much as the gains in question, and not every model's.
    for file in (*model.rglob(GRAPH), *model.rglob(RANGES)):
        file.unlink()
    scorer = Scorer(model)
    started = time.perf_counter()
    on_dev = scorer.probabilities(examples.dev.texts)  # First, as this also loads the weights.
    warm = time.perf_counter()
    on_test = scorer.probabilities(examples.test.texts)
    ended = time.perf_counter()
    record = {
        "format": _FORMAT_VERSION,
        "encoder": run.variant.encoder or run.variant.head,
        "labels": scorer.labels,
        "scores": {
            "dev": measure(examples.dev.labels, scorer.moods(on_dev), scorer.labels),
            "test": measure(examples.test.labels, scorer.moods(on_test), scorer.labels)
            | {"learnt": int(has_learnt(scorer, examples.test.texts).sum())},
        },
        "training": scorer.info.training,
        "model_bytes": sum(file.stat().st_size for file in model.rglob("*") if file.is_file()),
        "texts_per_second": len(on_test) / (ended - warm),
        "seconds": scorer.info.training["seconds"] + ended - started,
        "work": work,
    }
    with new_folder(workspace.trials / run.id) as filling:
        np.save(filling / _PROBABILITIES, on_test)
        write_json(filling / _RECORD, record)
    del scorer  # Windows can't remove weights that are still mapped.
    shutil.rmtree(model, ignore_errors=True)


def _make_model(workspace: Workspace, run: Run, folder: Path) -> None:
    if earlier := _trained_by_train(workspace, run):
        with new_folder(folder) as filling:
            shutil.copytree(earlier, filling, dirs_exist_ok=True)
        return
    examples = examples_of(run.portion)
    if run.variant.reads_unlabelled:
        examples = replace(
            examples, unlabelled=unlabelled_of(run.portion.source, run.portion.scale)
        )
    fit(run.variant, examples, folder, workspace.checkpoints / f"{run.id}.pt", compiled=False)


def _trained_by_train(workspace: Workspace, run: Run) -> Path | None:
    source = run.portion.source
    data = source.data
    reshaped = data.labels or data.max_chars or data.per_class
    if not data.datasets or reshaped or run.portion != Portion(source):
        return None
    folder = workspace.models / model_id(run.variant, source.version)
    return folder if folder.exists() else None
