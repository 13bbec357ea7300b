"""`labels from-emoticons`: weak labels for train texts that no person has labelled."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files

from weibo_mood.errors import InputError
from weibo_mood.settings import load_settings
from weibo_mood.stages.backlog import clean_backlog
from weibo_mood.stages.ingest.columns import listed
from weibo_mood.stages.ingest.label_sets import WELL_KNOWN
from weibo_mood.stages.ingest.naming import check_datasets
from weibo_mood.stages.text.clean import clean
from weibo_mood.text_settings import TextSettings
from weibo_mood.warehouse import examples, imports, labelling, weak_labels
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

_USUAL_LABEL_SET = "six-moods"


@dataclass(frozen=True)
class WeakLabels:
    label_set: str
    labels: dict[str, int]
    left_out: dict[str, int]  # Of those, the ones that training drops, by reason.
    classes_without: list[str]
    # The same rule on the train texts that people have labelled.
    compared: int
    agreed: int
    has_peoples_labels: bool

    def lines(self) -> list[str]:
        if not self.labels:
            return [
                f"No unlabelled train text has emoticons that give a label in {self.label_set}."
            ]
        total = sum(self.labels.values())
        lines = [f"Emoticons label {total:,} texts in {self.label_set}: {_tally(self.labels)}."]
        if self.left_out:
            lines.append(f"Training leaves out: {_tally(self.left_out)}.")
        if self.classes_without:
            lines.append(
                f"None is {listed(self.classes_without)}, which a model will guess less often."
            )
        if self.compared:
            lines.append(
                f"The rule agrees with people on {self.agreed / self.compared:.0%} of the "
                f"{self.compared:,} train texts that both label."
            )
        lines.append(
            "`weibo-mood train` learns from them, without the emoticons."
            if self.has_peoples_labels
            else "They can't judge a model: label dev and test with `weibo-mood annotate`, or "
            "import a labelled file, before `weibo-mood train`."
        )
        return lines


def label_by_emoticons(
    workspace: Workspace,
    label_set: str | None = None,
    datasets: Sequence[str] | None = None,
    per_class: int | None = None,
) -> WeakLabels:
    """Replaces the labels that emoticons gave earlier in these data sets and this label set."""
    warehouse, settings = _with_texts(workspace, datasets), load_settings(workspace)
    of_people = examples.label_sets(warehouse)
    name = label_set or settings.label_set or next(iter(of_people), _USUAL_LABEL_SET)
    with warehouse.connect() as connection:
        known = labelling.named_classes(warehouse), imports.label_sets(connection), WELL_KNOWN
    classes = {label for sets in known for label in sets.get(name, ())}
    labels = lexicon(classes)
    if len(set(labels.values()) - {None}) < 2:
        cause = f"Emoticons can't tell apart the labels of {name} ({listed(sorted(classes))})"
        raise InputError(
            f"{cause if classes else f'There is no label set {name}'}. "
            f"Choose a --label-set such as {listed(list(WELL_KNOWN))}."
        )
    clean_backlog(warehouse, settings.text)
    done = weak_labels.replace_weak_labels(warehouse, name, datasets, labels, per_class)
    return WeakLabels(
        label_set=name,
        labels=dict(done.labels.most_common()),
        left_out=dict(done.left_out.most_common()),
        classes_without=sorted(classes - done.labels.keys()),
        compared=done.compared,
        agreed=done.agreed,
        has_peoples_labels=name in of_people,
    )


def undo_emoticon_labels(
    workspace: Workspace, label_set: str | None = None, datasets: Sequence[str] | None = None
) -> int:
    return weak_labels.remove_weak_labels(_with_texts(workspace, datasets), label_set, datasets)


def lexicon(classes: Collection[str]) -> dict[str, str | None]:
    """Each known emoticon's label among these classes, as it is written and as it is cleaned."""
    moods = tomllib.loads(files(__package__).joinpath("emoticons.toml").read_text("utf-8"))
    return {
        form: next((label for label in mood["labels"].split() if label in classes), None)
        for mood in moods.values()
        for emoticon in mood["emoticons"].split()
        for form in (emoticon, clean(emoticon, TextSettings()))
    }


def _with_texts(workspace: Workspace, datasets: Sequence[str] | None) -> Warehouse:
    warehouse = Warehouse(workspace)
    with warehouse.connect() as connection:
        present = labelling.dataset_names(connection)
    if not present:
        raise InputError(f"{workspace.home} has no texts. Import or crawl some, or check --home.")
    check_datasets(datasets or (), present)
    return warehouse


def _tally(rows: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {what}" for what, count in rows.items())
