"""Logs an evaluated model to MLflow, as a run and as a version of its label set's model."""

import hashlib
import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from weibo_mood.stages.evaluation.evaluate import WORST_ERRORS
from weibo_mood.stages.models.starter import STARTER_FOLDER
from weibo_mood.stages.models.variants import WORD_SVM_HEAD, Variant
from weibo_mood.stages.registry.address import PREFIX, team_server
from weibo_mood.stages.registry.versions import Registry, Version
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.warehouse.examples import Snapshot

# In a checkout these lie outside the package's folder.
_SUBPACKAGES = ("crawlers", "flows", "stages", "warehouse")
_OPENS_AS_TRAINING = {"mlflow.experimentKind": "custom_model_development"}  # Not as GenAI.
_SCORING_NEEDS = ["emoji", "jieba", "numpy", "opencc", "pandas", "safetensors", "scipy", "tqdm"]
_NETWORKS_NEED = ["openvino", "openvino-telemetry", "tokenizers", "torch", "transformers"]


def register(registry: Registry, scorer: Scorer, evaluation: Path, data: Snapshot) -> Version:
    """The version for this model, made only if there is none yet."""
    model_id, name = scorer.folder.name, PREFIX + data.label_set
    for version in registry.versions(data.label_set):
        if version.tags.get("model_id") == model_id:
            return version
    variant = scorer.info.variant
    with _run(registry, name, variant.name) as run_id, _package_copy() as code:
        record: dict[str, Any] = {
            "format": 1,
            "variant": asdict(variant),
            "data_digest": data.digest,
            "datasets": data.datasets,
            "code_version": f"{installed('weibo-mood')}+{_source_digest(code)}",
        }
        _log_results(registry, run_id, scorer, data, record["code_version"])
        for file in [*evaluation.glob("*.png"), evaluation / WORST_ERRORS]:
            registry.client.log_artifact(run_id, str(file))
        registry.client.log_dict(run_id, scorer.scores, "scores.json")
        logged = _log_model(scorer, code)
    if data.label_set not in registry.models():
        registry.client.create_registered_model(name, description=", ".join(scorer.labels))
    tags = {
        "model_id": model_id,
        "variant": variant.name,
        "dev_macro_f1": f"{scorer.scores['dev']['macro_f1']:.4f}",
        "test_macro_f1": f"{scorer.scores['test']['macro_f1']:.4f}",
        "data_digest": data.digest,
        "record": json.dumps(record, ensure_ascii=False),
        "files": logged.artifact_path,
    }
    with _tracking_at(registry.uri):
        created = registry.client.create_model_version(
            name, logged.model_uri, run_id, tags, model_id=logged.model_id
        )
    return registry.resolve(str(created.version), data.label_set)


@contextmanager
def _run(registry: Registry, experiment_name: str, run_name: str) -> Iterator[str]:
    """An active run. MLflow's fluent calls keep global state, which is put back afterwards."""
    experiment = registry.client.get_experiment_by_name(experiment_name)
    if experiment is None:
        files = None if team_server() else (registry.workspace.mlflow / "artifacts").as_uri()
        experiment_id = registry.client.create_experiment(
            experiment_name, files, _OPENS_AS_TRAINING
        )
    else:
        experiment_id = experiment.experiment_id
        if experiment.lifecycle_stage == "deleted":
            registry.client.restore_experiment(experiment_id)
    with (
        _tracking_at(registry.uri),
        mlflow.start_run(experiment_id=experiment_id, run_name=run_name) as run,
    ):
        yield run.info.run_id


@contextmanager
def _tracking_at(uri: str) -> Iterator[None]:
    before = team_server()
    mlflow.set_tracking_uri(uri)  # It also sets MLFLOW_TRACKING_URI, and None unsets that.
    try:
        yield
    finally:
        mlflow.set_tracking_uri(before)  # type: ignore[arg-type]


def _log_results(
    registry: Registry, run_id: str, scorer: Scorer, data: Snapshot, code_version: str
) -> None:
    variant, training = scorer.info.variant, scorer.info.training
    parameters = {
        "variant": variant.name,
        "encoder": variant.encoder,
        "head": variant.head,
        **(asdict(variant.recipe) if variant.encoder else {"seed": variant.recipe.seed}),
        **asdict(variant.text),
        "teacher": variant.teacher,
        "runtime": training.get("runtime"),
        "hardware": training.get("hardware", "CPU"),
        "data_digest": data.digest,
        "code_version": code_version,
    }
    now = int(time.time() * 1000)
    points = [
        *((key, value, 0) for key, value in _numbers({**scorer.scores, "train": training})),
        *(("train_loss", loss, step) for step, loss in enumerate(training.get("losses", []), 1)),
        *(("dev_macro_f1_by_step", score, step) for step, score in training.get("dev_curve", [])),
    ]
    registry.client.log_batch(
        run_id,
        [Metric(key, value, now, step) for key, value, step in points],
        [Param(key, str(value)) for key, value in parameters.items()],
    )
    source = json.dumps({"datasets": data.datasets})
    dataset = Dataset(
        data.label_set, data.digest, "warehouse", source, profile=json.dumps(data.rows)
    )
    used_for = InputTag("mlflow.data.context", "training")
    registry.client.log_inputs(run_id, [DatasetInput(dataset, [used_for])])


def _numbers(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    """Nested scores under flat names, such as test_macro_f1 and test_per_class_sad_f1_low."""
    for key, value in values.items():
        # A label may hold characters that MLflow refuses in a name.
        name = prefix + re.sub(r"[^\w-]", lambda odd: f"{ord(odd[0]):x}", key)[:100]
        if isinstance(value, dict):
            yield from _numbers(value, f"{name}_")
        elif isinstance(value, int | float):
            yield name, value
        elif key.endswith("_interval"):
            yield name.removesuffix("interval") + "low", value[0]
            yield name.removesuffix("interval") + "high", value[1]


def _log_model(scorer: Scorer, code: Path) -> Any:
    numbers = ["confidence", *(f"p_{label}" for label in scorer.labels)]
    signature = ModelSignature(
        # Unnamed, so that a plain list of strings is as welcome as a table.
        Schema([ColSpec("string")]),
        Schema([ColSpec("string", "mood"), *(ColSpec("double", name) for name in numbers)]),
    )
    needs = sorted(libraries_for(scorer.info.variant))
    return mlflow.pyfunc.log_model(
        name=scorer.info.variant.name,
        python_model=str(Path(__file__).with_name("served_model.py")),
        artifacts={"model": str(scorer.folder)},
        code_paths=[str(code)],
        signature=signature,
        input_example=["今天真开心"],
        pip_requirements=[f"{name}=={installed(name).partition('+')[0]}" for name in needs],
    )


def libraries_for(variant: Variant) -> set[str]:
    return {
        *_SCORING_NEEDS,
        *(_NETWORKS_NEED if variant.is_network or variant.text.core_sentences else []),
        *(["tokenizers"] if variant.head == WORD_SVM_HEAD else []),
        *(["symspellpy"] if variant.text.fix_spelling else []),
        *(name for member in variant.members for name in libraries_for(member)),
    }


@contextmanager
def _package_copy() -> Iterator[Path]:
    """The code that scores travels with the model, as no package index has weibo-mood."""
    with tempfile.TemporaryDirectory(prefix="weibo-mood-") as scratch:
        for package in ("weibo_mood", *(f"weibo_mood.{name}" for name in _SUBPACKAGES)):
            source = Path(import_module(package).__path__[0])
            ignore = shutil.ignore_patterns("__pycache__", STARTER_FOLDER.name, *_SUBPACKAGES)
            shutil.copytree(source, Path(scratch, *package.split(".")), ignore=ignore)
        yield Path(scratch, "weibo_mood")


def _source_digest(code: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(code.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:10]
