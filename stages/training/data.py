"""What training takes: raw texts and their labels, in three splits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from weibo_mood.errors import InputError

FEWEST_ROWS_PER_LABEL = 5


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: list[str]


@dataclass(frozen=True)
class Examples:
    label_set: str
    train: Split
    dev: Split
    test: Split
    unlabelled: list[str] = field(default_factory=list)  # Never a dev or test text.


def in_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, with 2 before 10."""
    return sorted(set(labels), key=lambda label: (len(label) * label.isdigit(), label))


def untrainable(label_set: str, rows: Counter[str]) -> str | None:
    """Why no model could learn labels with these numbers of rows, if that is so."""
    if len(rows) < 2:
        found = f"only the label {next(iter(rows))!r}" if rows else "no labelled rows"
        return (
            f"{label_set} has {found}, and training needs at least two classes. "
            "Add rows with another label, or name the right column with --label-column."
        )
    rare = [f"{label!r} on {n}" for label, n in rows.items() if n < FEWEST_ROWS_PER_LABEL]
    if rare:
        return (
            f"{label_set} has labels on too few rows to learn: {', '.join(rare[:10])}. Give each "
            f"at least {FEWEST_ROWS_PER_LABEL} rows, correct it if it is a typo, or remove it."
        )
    return None


def check_examples(examples: Examples) -> None:
    splits = {"train": examples.train, "dev": examples.dev, "test": examples.test}
    rows = Counter(label for split in splits.values() for label in split.labels)
    if reason := untrainable(examples.label_set, rows):
        raise InputError(reason)
    if len(set(examples.train.labels)) < 2 or not (examples.dev.texts and examples.test.texts):
        sizes = ", ".join(f"{len(split.texts)} {name}" for name, split in splits.items())
        raise InputError(
            f"{examples.label_set} has too few distinct texts ({sizes}): train needs two classes, "
            "and dev and test a row each. Import more labelled rows."
        )
