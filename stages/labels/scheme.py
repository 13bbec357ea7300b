"""Which label set a person labels in, with which classes, and which model advises."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import weibo_mood
from weibo_mood.errors import InputError, NoModelError
from weibo_mood.settings import load_settings
from weibo_mood.stages.ingest import label_sets, limits
from weibo_mood.stages.ingest.columns import listed
from weibo_mood.stages.ingest.naming import check_datasets
from weibo_mood.stages.registry.address import CHAMPION
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.training.data import in_order
from weibo_mood.warehouse import imports, labelling
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@dataclass(frozen=True)
class Request:
    """What a user can say. Everything left at None follows from the workspace."""

    labels: Sequence[str] | None = None
    label_set: str | None = None
    datasets: Sequence[str] | None = None
    model: str | None = None


@dataclass(frozen=True)
class Scheme:
    label_set: str
    classes: list[str]  # In the order of their keys.


def settle_scheme(workspace: Workspace, request: Request) -> Scheme:
    """The workspace remembers the answer, so that keys keep their meaning from day to day."""
    warehouse = Warehouse(workspace)
    named, given = labelling.named_classes(warehouse), _checked(request.labels)
    with warehouse.connect() as connection:
        dataset = _main_dataset(workspace, labelling.dataset_names(connection), request.datasets)
        stored = imports.label_sets(connection)
        of_dataset = imports.label_sets_of(connection, dataset)
    name = request.label_set
    if name is None and request.model and (scorer := find_adviser(workspace, request.model, None)):
        name = scorer.label_set
    if name is None and given:
        same = [known for known, classes in named.items() if set(classes) == set(given)]
        # These are all of the classes, so they must not join a wider set as a small file would.
        rows = label_sets.SMALL_BATCH_ROWS + 1
        name = (same or [label_sets.choose_label_set(set(given), rows, dataset, stored, [])])[-1]
    if name is None:
        name = _usual_label_set(
            workspace, list(named), list(stored), of_dataset if request.datasets else []
        )
    label_sets.check_name(name)
    scorer = find_adviser(workspace, request.model, name)
    if given:
        label_sets.check_fit(name, given, stored)
    usual = scorer.labels if scorer else sorted(label_sets.WELL_KNOWN.get(name, ()))
    in_use = in_order(stored.get(name, ()))
    classes = list(dict.fromkeys([*(given or named.get(name, [])), *usual, *in_use]))
    if len(classes) < 2:
        known = listed(sorted({*named, *stored, *label_sets.WELL_KNOWN} - {name}))
        raise InputError(
            f"The label set {name} has fewer than two classes. Name them with "
            f"--labels 正面,中性,负面, or choose another --label-set: {known}."
        )
    if list(named.items())[-1:] != [(name, classes)]:
        labelling.name_classes(warehouse, name, classes)
    return Scheme(name, classes)


def find_adviser(workspace: Workspace, model: str | None, label_set: str | None) -> Scorer | None:
    """The model named, or else the label set's champion, if it has one."""
    try:
        scorer = weibo_mood.load(model, home=workspace.home, label_set=label_set)
    except NoModelError:
        if model:
            raise
        return None
    if label_set in (None, scorer.label_set):
        return scorer
    if model:
        raise InputError(
            f"{model} knows the label set {scorer.label_set}, not {label_set}. "
            "Leave out --model or --label-set."
        )
    return None


def _usual_label_set(
    workspace: Workspace, named: list[str], stored: list[str], of_dataset: list[str]
) -> str:
    if configured := load_settings(workspace).label_set:
        return configured
    if named or of_dataset:
        return (of_dataset[:1] or named)[-1]
    with suppress(NoModelError):  # By name, or the starter would stand in for it.
        return weibo_mood.load(CHAMPION, home=workspace.home).label_set
    if len(stored) == 1:
        return stored[0]
    raise InputError(
        "Say which labels to give: name the classes with --labels 正面,中性,负面, or choose a "
        f"--label-set: {listed(stored or list(label_sets.WELL_KNOWN))}."
    )


def _main_dataset(workspace: Workspace, present: list[str], asked: Sequence[str] | None) -> str:
    if not present:
        raise InputError(
            f"{workspace.home} has no texts to label. Add some with `weibo-mood import FILE` or "
            "`weibo-mood crawl`, or check --home."
        )
    check_datasets(asked or (), present)
    return (asked or present)[0]


def _checked(written: Sequence[str] | None) -> list[str]:
    if written is None:
        return []
    classes = []
    for cell in filter(str.strip, written):
        label = label_sets.normal_label(cell)
        if label is None or len(label) > limits.LABEL_CHARACTERS:
            raise InputError(
                f"A class can't be called {cell[:80]!r}: that reads as no label, or has more than "
                f"{limits.LABEL_CHARACTERS} characters. Rename it in --labels."
            )
        classes.append(label)
    if not 2 <= len(set(classes)) == len(classes) <= limits.LABELS:
        raise InputError(
            f"--labels needs 2 to {limits.LABELS} different classes with commas between them, "
            f"such as 正面,中性,负面. It has: {listed(classes) or 'none'}."
        )
    return classes
