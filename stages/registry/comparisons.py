"""Logs a comparison or a study to MLflow: one run, with a nested run for each trial.

Nothing here registers a version or moves an alias.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from mlflow.entities import Metric, Param
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from weibo_mood.stages.registry.register import _numbers, _run
from weibo_mood.stages.registry.versions import Registry
from weibo_mood.stages.studies.grid import Plan, Run
from weibo_mood.stages.studies.report import Report
from weibo_mood.stages.studies.trials import Trial

EXPERIMENT = "weibo-mood studies"


@dataclass(frozen=True)
class Record:
    registry: Registry
    experiment_id: str
    run_id: str

    def add_trial(self, run: Run, trial: Trial, is_new: bool) -> None:
        child = self._child(run, {"reused": str(not is_new).lower()})
        costs = {"model_bytes": trial.model_bytes, "texts_per_second": trial.texts_per_second}
        numbers = _numbers({**trial.scores, "train": trial.training, **costs})
        losses = enumerate(trial.training.get("losses", []), 1)
        now = int(time.time() * 1000)
        metrics = [
            *(Metric(key, value, now, 0) for key, value in numbers),
            *(Metric("train_loss", loss, now, step) for step, loss in losses),
        ]
        self.registry.client.log_batch(child, metrics)
        self.registry.client.set_terminated(child)

    def add_failure(self, run: Run, message: str) -> None:
        self.registry.client.set_terminated(self._child(run, {"error": message[:1000]}), "FAILED")

    def add_report(self, report: Report) -> None:
        for file in report.shareable:
            self.registry.client.log_artifact(self.run_id, str(file), file.parent.name)

    def _child(self, run: Run, tags: dict[str, str]) -> str:
        client, variant = self.registry.client, run.variant
        tags = {MLFLOW_PARENT_RUN_ID: self.run_id, "trial": run.id, **tags}
        child = client.create_run(self.experiment_id, tags=tags, run_name=run.name).info.run_id
        parameters = {
            **{"variant": variant.name, "encoder": variant.encoder, "head": variant.head},
            **{"data": run.portion.source.label_set, "share": run.portion.share},
            **asdict(variant.recipe),
            **asdict(variant.text),
        }
        client.log_batch(child, params=[Param(key, str(v)) for key, v in parameters.items()])
        return child


@contextmanager
def recording(registry: Registry, plan: Plan) -> Iterator[Record]:
    with _run(registry, EXPERIMENT, plan.name) as run_id:
        options = [Param(key, str(value)) for key, value in asdict(plan.options).items() if value]
        registry.client.log_batch(run_id, params=options)
        study = plan.study.model_dump(mode="json", by_alias=True)
        registry.client.log_dict(run_id, study, "study.json")
        yield Record(registry, registry.client.get_run(run_id).info.experiment_id, run_id)
