"""From a command's arguments to a plan. Bad input is refused here, before any training."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings, load_settings
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.ingest.naming import check_datasets
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.variants import BASELINE
from weibo_mood.stages.plan import OF_THE_MACHINE, Choice
from weibo_mood.stages.studies.data import Source, examples_of, files_source
from weibo_mood.stages.studies.design import ARM, Arm, Data, Study, Table, as_name, load_study
from weibo_mood.stages.studies.grid import Plan, plan_blocks
from weibo_mood.stages.studies.options import Options, narrowed
from weibo_mood.warehouse.examples import label_sets, take_snapshot, unlabelled_digest
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@dataclass(frozen=True)
class Comparison:
    datasets: list[str]
    choice: Choice = field(default_factory=Choice)
    baseline: str | None = None
    label_set: str | None = None


def plan_study(workspace: Workspace, source: str, options: Options) -> Plan:
    """The file says what is trained: a workspace's own encoder would make two arms one."""
    own = load_settings(workspace).train
    settings = Settings.model_construct(train={k: own[k] for k in OF_THE_MACHINE if k in own})
    return _plan(workspace, as_name(Path(source).stem), load_study(source), options, settings)


def plan_comparison(workspace: Workspace, comparison: Comparison, options: Options) -> Plan:
    choice = comparison.choice
    named = list(dict.fromkeys(choice.variants))
    baseline = comparison.baseline or (named[0] if len(named) > 1 else BASELINE)
    if len(variants := dict.fromkeys([baseline, *named])) < 2:
        raise InputError(f"There is nothing to compare with {baseline}. Add a --variant.")
    data_name = as_name("+".join(comparison.datasets))
    shared = {"encoder": choice.encoder, "head": choice.head, "recipe": choice.recipe}
    data = Data(
        datasets=comparison.datasets,
        label_set=comparison.label_set,
        unlabelled_rows=Recipe().pool_size,
    )
    study = Study(
        title=f"Variants compared on {', '.join(comparison.datasets)}",
        data={data_name: data},
        arms={as_name(name): Arm.model_validate({"variant": name, **shared}) for name in variants},
        tables={"compare": Table(title="Variants", baseline={ARM: as_name(baseline)})},
    )
    options = replace(options, changes=choice.changes | options.changes)
    return _plan(workspace, f"compare-{data_name}", study, options, load_settings(workspace))


def _plan(
    workspace: Workspace, name: str, study: Study, options: Options, settings: Settings
) -> Plan:
    def source_of(data_name: str) -> Source:
        data = study.data[data_name]
        if data.datasets:
            return _stored_source(workspace, data)
        return files_source(data_name, data, Path(options.data or workspace.datasets))

    blocks = plan_blocks(study, narrowed(study, options), options, settings, source_of)
    for block in blocks:
        labels = sorted(set(examples_of(block.rows[0].first.portion).train.labels))
        if study.positive and study.positive not in labels:
            raise InputError(
                f"{block.data_name} has no label {study.positive}. Set positive to one of: "
                f"{', '.join(labels)}."
            )
    # A folder for each set of runs, so that a part of a study never overwrites the whole.
    ids = [run.id for b in blocks for row in b.rows for runs in row.tries.values() for run in runs]
    stamp = hashlib.sha256(json.dumps(ids).encode()).hexdigest()[:8]
    return Plan(
        name, study, options, blocks, Path(options.out or workspace.studies / f"{name}-{stamp}")
    )


def _stored_source(workspace: Workspace, data: Data) -> Source:
    warehouse, settings = Warehouse(workspace), load_settings(workspace)
    check_datasets(data.datasets, [row["dataset"] for row in dataset_summaries(warehouse)])
    found, names = label_sets(warehouse, data.datasets), ", ".join(data.datasets)
    if not found:
        raise InputError(f"{names} has no labels. Import some, or use `weibo-mood annotate`.")
    label_set = data.label_set or (found[0] if len(found) == 1 else settings.label_set)
    if label_set is None or label_set not in found:
        raise InputError(f"{names} has labels in {', '.join(found)}. Choose with --label-set.")
    clean_backlog(warehouse, settings.text)  # The split compares clean texts too.
    snapshot = take_snapshot(workspace, label_set, data.datasets)
    pool = unlabelled_digest(workspace, label_set, data.unlabelled_rows)
    return Source(label_set, data.model_dump_json(), str(workspace.home), snapshot.digest, pool)
