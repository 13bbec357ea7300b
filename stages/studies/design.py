"""What a study's TOML file says. docs/studies.md describes each key."""

import re
import tomllib
from collections.abc import Collection, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, StringConstraints, ValidationError

from weibo_mood.errors import InputError
from weibo_mood.settings import describe_invalid

# Besides the settings, a table's rows can differ in their arm and in their share of train.
ARM, SHARE = "arm", "share"

Metric = Literal[
    "accuracy", "macro_precision", "macro_recall", "macro_f1", "precision", "recall", "f1"
]
OF_POSITIVE = ("precision", "recall", "f1")
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$")]  # It names files too.
Changes = dict[str, Any]
Place = dict[str, bool | int | float | str]  # Where a row lies on each of its table's axes.


class Data(BaseModel, extra="forbid"):
    files: list[str] = []
    dev_files: list[str] = []
    test_files: list[str] = []
    datasets: list[str] = []  # The warehouse's, in place of files.
    label_set: str | None = None
    labels: dict[str, list[str]] = {}
    max_chars: PositiveInt | None = None
    per_class: PositiveInt | None = None
    test: float = Field(0.2, gt=0, lt=1)
    dev: float = Field(0.1, gt=0, lt=1)
    unlabelled: list[str] = []
    unlabelled_rows: PositiveInt = 100_000


class Arm(BaseModel, extra="forbid"):
    variant: str | None = None
    encoder: str | None = None
    head: str | None = None
    recipe: str | None = None
    changes: Changes = Field({}, alias="set")


class Table(BaseModel, extra="forbid"):
    title: str = ""
    data: list[str] = []
    arms: list[str] = []
    changes: Changes = Field({}, alias="set")
    vary: dict[str, list[bool | int | float | str] | dict[str, Changes]] = {}
    baseline: Place = {}
    metric: Metric | None = None
    curve: str | None = None
    figures: list[Literal["labels", "loss", "precision"]] = []
    examples: int = Field(0, ge=0)


class Claim(BaseModel, extra="forbid"):
    says: str
    better: Place = Field(min_length=1)
    worse: Place = Field(min_length=1)
    by: float = Field(0, ge=0)  # The least that it gains, in points.
    tables: list[str] = []
    data: list[str] = []
    metrics: list[Metric] = []


class Study(BaseModel, extra="forbid"):
    format: Literal[1] = 1
    title: str = ""
    metric: Metric = "macro_f1"
    metrics: list[Metric] = ["accuracy", "macro_precision", "macro_recall", "macro_f1"]
    positive: str | None = None
    seeds: PositiveInt = 3
    changes: Changes = Field({}, alias="set")
    tune: dict[str, Changes] = {}
    data: dict[Name, Data] = Field(min_length=1)
    arms: dict[Name, Arm] = Field(min_length=1)
    tables: dict[Name, Table] = Field({"main": Table()}, min_length=1)
    claims: list[Claim] = []

    def axes(self, table: Table) -> dict[str, list[Any]]:
        varied = {axis: list(values) for axis, values in table.vary.items()}
        return {ARM: table.arms or list(self.arms), **varied}

    def baseline(self, table: Table) -> Place:
        return table.baseline or {ARM: self.axes(table)[ARM][0]}

    def metric_of(self, table: Table) -> Metric:
        return table.metric or self.metric

    def all_metrics(self) -> list[Metric]:
        claimed = (metric for claim in self.claims for metric in claim.metrics)
        compared = map(self.metric_of, self.tables.values())
        return list(dict.fromkeys([*self.metrics, *compared, *claimed]))


def built_in_studies() -> list[str]:
    names = (entry.name for entry in files(__package__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def study_text(source: str) -> str:
    """`source` is a built-in study's name, or a file."""
    if source in built_in_studies():
        return files(__package__).joinpath(f"{source}.toml").read_text(encoding="utf-8")
    if not Path(source).is_file():
        raise InputError(
            f"There is no study {source}. Name a TOML file, or one of: "
            f"{', '.join(built_in_studies())}."
        )
    try:
        return Path(source).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{source} is not in UTF-8. Save it so.") from None


def load_study(source: str) -> Study:
    try:
        study = Study.model_validate(tomllib.loads(study_text(source)))
        _check(study)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not TOML: {error}. Correct the file.") from None
    except ValidationError as error:
        raise InputError(f"{describe_invalid(error)} Correct it in {source}.") from None
    return study


def as_name(text: str) -> str:
    return re.sub(r"^\W|[^\w.+-]+", "_", text)


def _check(study: Study) -> None:
    if study.positive is None and set(study.all_metrics()) & set(OF_POSITIVE):
        raise InputError(
            'precision, recall and f1 are those of one label. Name it, as in positive = "positive".'
        )
    for name, data in study.data.items():
        if bool(data.files) == bool(data.datasets) or (
            data.datasets and (data.dev_files or data.test_files)
        ):
            raise InputError(f"data.{name} needs either files or datasets. Give one of them.")
        if data.dev * (not data.dev_files) + data.test * (not data.test_files) >= 1:
            raise InputError(f"dev and test leave data.{name} no train rows. Lower them.")
    for name, table in study.tables.items():
        where, axes = f"tables.{name}", study.axes(table)
        _require(table.data, study.data, where, "data")
        _require([*table.arms, *_named_arm(table.baseline)], study.arms, where, "arm")
        _require(filter(None, [table.curve]), table.vary, f"{where}.curve", "axis")
        if ARM in table.vary or not all(axes.values()):
            raise InputError(f"{where}.vary needs settings, each with values. List arms in arms.")
        for axis, values in table.vary.items():
            if isinstance(values, dict) and axis in table.baseline:
                _require([table.baseline[axis]], values, f"{where}.baseline", axis)
        shares = [*axes.get(SHARE, []), table.baseline.get(SHARE, 1)]
        if not all(isinstance(share, int | float) and 0 < share <= 1 for share in shares):
            raise InputError(f"{where} has a share out of range. Keep each above 0 and up to 1.")
    for claim in study.claims:
        where = f"The claim {claim.says!r}"
        _require(claim.tables, study.tables, where, "table")
        _require(claim.data, study.data, where, "data")
        if claim.better | claim.worse == claim.better:
            raise InputError(f"{where} sets a row against itself. Correct its better or worse.")
        for name in claim.tables or study.tables:
            axes, baseline = study.axes(study.tables[name]), study.baseline(study.tables[name])
            for axis, value in (*claim.better.items(), *claim.worse.items()):
                if baseline.get(axis) != value:
                    _require([value], axes.get(axis, []), f"{where}, in tables.{name},", axis)


def _named_arm(place: Place) -> list[Any]:
    return [place[ARM]] if ARM in place else []


def _require(names: Iterable[Any], known: Collection[Any], where: str, kind: str) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(map(str, known)) or "none"
            raise InputError(f"{where} names the {kind} {name}, which is not among: {choices}.")
