"""`check`: reasons to distrust a data set's labels, or a score that was measured on them."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from weibo_mood.errors import InputError
from weibo_mood.stages.ingest.columns import listed
from weibo_mood.stages.ingest.importer import ImportResult
from weibo_mood.stages.ingest.naming import check_datasets
from weibo_mood.stages.labels.giveaways import SAMPLE_ROWS, Giveaway, find_giveaway
from weibo_mood.warehouse.audit import Conflict, Overlap, audit
from weibo_mood.warehouse.examples import label_sets
from weibo_mood.warehouse.labelling import dataset_names
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

# A class is tiny below this many rows, or below this part of an even share.
_TINY_ROWS, _TINY_PART = 30, 0.1
_CONFLICTS_SHOWN = 5
_TOKENS_SHOWN = 3
_OVERLAPS_SHOWN = 5


@dataclass(frozen=True)
class Checked:
    dataset: str
    label_set: str | None
    rows: int
    splits: dict[str, int]
    classes: dict[str, dict[str, int]]  # Rows by label and split.
    blank: int
    duplicates: int
    conflicting_texts: int
    conflicts: list[Conflict]  # Those with the most rows.
    overlaps: list[Overlap]
    tiny_classes: dict[str, int]
    missing_classes: dict[str, list[str]]  # By split.
    giveaway: Giveaway | None

    def heading(self) -> str:
        labelled = sum(sum(counts.values()) for counts in self.classes.values())
        labels = f"{labelled:,} labelled in {self.label_set}" if labelled else "no people's labels"
        splits = ", ".join(f"{rows:,} {split}" for split, rows in self.splits.items())
        return f"{self.dataset}: {self.rows:,} rows ({splits}), {labels}"

    def findings(self) -> list[str]:
        """The gravest first."""
        return list(self._findings())

    def _findings(self) -> Iterator[str]:
        if found := self.giveaway:
            steps = [f"{token} → {label}" for token, label in found.rule.items()]
            shown = steps[:_TOKENS_SHOWN] + ["…"] * (len(steps) > _TOKENS_SHOWN)
            yield (
                f"Giveaway: a rule on {found.kind} alone ({', '.join(shown)}) scores "
                f"{found.accuracy:.1%} on {found.held_out_rows:,} held-out rows; the commonest "
                f"label, {found.commonest_label_accuracy:.1%}. A model's score here says little."
            )
        if self.overlaps:
            parts = "; ".join(map(self._overlap, self.overlaps[:_OVERLAPS_SHOWN]))
            if len(self.overlaps) > _OVERLAPS_SHOWN:
                parts += f"; and {len(self.overlaps) - _OVERLAPS_SHOWN} more, listed by --json"
            yield f"Overlap: {parts}. Training leaves out the earlier split's copy."
        if self.conflicting_texts:
            yield f"Texts with conflicting labels: {self.conflicting_texts:,}."
        if self.duplicates:
            share = self.duplicates / self.rows
            yield f"Duplicates within a split: {self.duplicates:,} ({share:.1%} of the rows)."
        if self.tiny_classes:
            tiny = [f"{label} ({rows:,})" for label, rows in self.tiny_classes.items()]
            yield f"Tiny classes, whose scores will be mostly luck: {listed(tiny)}."
        if self.missing_classes:
            parts = "; ".join(f"{s} has no {listed(c)}" for s, c in self.missing_classes.items())
            yield f"Missing classes: {parts}."
        if self.blank:
            yield f"Rows with no text, or only a link: {self.blank:,}."

    def _overlap(self, overlap: Overlap) -> str:
        here, there = (
            split if dataset == self.dataset else f"{dataset}'s {split}"
            for dataset, split in (
                (overlap.dataset, overlap.split),
                (overlap.also_in_dataset, overlap.also_in_split),
            )
        )
        relabelled = overlap.under_another_label
        return f"{overlap.rows:,} of {here} also in {there}" + (
            f" ({relabelled:,} under another label)" if relabelled else ""
        )


def check_dataset(workspace: Workspace, dataset: str, label_set: str | None = None) -> Checked:
    """`label_set` defaults to the one in which people last labelled this data set."""
    warehouse = Warehouse(workspace)
    with warehouse.connect() as connection:
        check_datasets([dataset], dataset_names(connection))
    labelled = label_sets(warehouse, [dataset])
    if label_set and label_set not in labelled:
        remedy = f"Choose among: {listed(labelled)}" if labelled else "Leave out --label-set"
        raise InputError(f"People gave {dataset} no labels in {label_set}. {remedy}.")
    return _check(warehouse, dataset, label_set or next(iter(labelled), None))


def check_imported(workspace: Workspace, imported: Iterable[ImportResult]) -> list[str]:
    """A few lines on each data set that people's labels have just arrived in."""
    lines = []
    for dataset, label_set in dict.fromkeys(
        (file.dataset, file.label_set)
        for file in imported
        if file.by_people and not file.already_imported
    ):
        if findings := _check(Warehouse(workspace), dataset, label_set).findings():
            lines.append(f"`weibo-mood check {shlex.quote(dataset)}` finds:")
            lines += [f"  {finding}" for finding in findings]
    return lines


def _check(warehouse: Warehouse, dataset: str, label_set: str | None) -> Checked:
    splits: Counter[str] = Counter()
    classes: dict[str, dict[str, int]] = defaultdict(dict)
    with audit(warehouse, dataset, label_set) as found:
        for split, label, rows in found.counts():
            splits[split] += rows
            if label is not None:
                classes[label][split] = rows
        conflicting_texts, conflicts = found.conflicts(_CONFLICTS_SHOWN)
        return Checked(
            dataset=dataset,
            label_set=label_set,
            rows=splits.total(),
            splits=dict(splits),
            classes=dict(sorted(classes.items())),
            blank=found.blank(),
            duplicates=found.duplicates(),
            conflicting_texts=conflicting_texts,
            conflicts=conflicts,
            overlaps=found.overlaps(),
            tiny_classes=_tiny(classes),
            missing_classes=_missing(classes, splits),
            giveaway=find_giveaway(*found.sample(SAMPLE_ROWS)),
        )


def _tiny(classes: dict[str, dict[str, int]]) -> dict[str, int]:
    sizes = sorted((sum(counts.values()), label) for label, counts in classes.items())
    even_share = sum(rows for rows, _ in sizes) / max(len(sizes), 1)
    return {label: rows for rows, label in sizes if rows < max(_TINY_ROWS, _TINY_PART * even_share)}


def _missing(classes: dict[str, dict[str, int]], splits: Iterable[str]) -> dict[str, list[str]]:
    """A split with no labels at all lacks nothing in particular."""
    absent = {split: sorted(c for c in classes if split not in classes[c]) for split in splits}
    return {split: labels for split, labels in absent.items() if 0 < len(labels) < len(classes)}
