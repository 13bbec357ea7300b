"""From a study to its runs: each table's rows on each data set, and each row's baseline."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from weibo_mood.errors import InputError
from weibo_mood.settings import Settings
from weibo_mood.stages.models.hub import is_download
from weibo_mood.stages.models.recipes import Recipe
from weibo_mood.stages.models.variants import VARIANTS, Variant
from weibo_mood.stages.plan import Choice, model_id, plan_variant
from weibo_mood.stages.studies.data import Portion, Source, digest_of, examples_of
from weibo_mood.stages.studies.design import ARM, SHARE, Changes, Metric, Place, Study, Table
from weibo_mood.stages.studies.options import Options, shown

# Settings that a kind of noise never reads, and that must not make two runs of one.
_UNREAD = {"none": ("noise_scale", "hurst"), "white": ("hurst",), "uniform": ("hurst",)}
_TEXTS_TO_TELL_THE_LANGUAGE = 200


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    variant: Variant
    portion: Portion


@dataclass(frozen=True)
class Row:
    place: Place
    tries: dict[str, list[Run]]  # For each choice of `tune`, a run for each seed or fold.
    asked_encoder: str | None  # What the study names, before any substitute.

    @property
    def name(self) -> str:
        return place_name(self.place)

    @property
    def first(self) -> Run:
        return next(iter(self.tries.values()))[0]


@dataclass(frozen=True)
class Block:
    """One table on one data set."""

    table_name: str
    data_name: str
    table: Table
    metric: Metric  # In which the rows are compared.
    rows: list[Row]

    @property
    def name(self) -> str:
        return f"{self.table_name}-{self.data_name}"

    def partner(self, row: Row, change: Place) -> Row | None:
        """The other row that differs from this one by `change` alone."""
        place = _read_only(row.place | change)
        return next(
            (other for other in self.rows if other is not row and other.place == place), None
        )


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study
    options: Options
    blocks: list[Block]
    out: Path

    @property
    def repeats(self) -> int:
        return self.options.folds or self.options.seeds or self.study.seeds

    def rows(self) -> Iterator[Row]:
        return (row for block in self.blocks for row in block.rows)


def plan_blocks(
    study: Study,
    tables: dict[str, Table],
    options: Options,
    settings: Settings,
    source_of: Callable[[str], Source],
) -> list[Block]:
    names = dict.fromkeys(name for table in tables.values() for name in table.data)
    sources = {name: source_of(name) for name in names}  # A missing file stops it at once.
    blocks = []
    for table_name, table in tables.items():
        for data_name in table.data:
            planner = _Planner(study, table, options, settings, data_name, sources[data_name])
            rows = [planner.row(place) for place in _places(study, table)]
            blocks.append(Block(table_name, data_name, table, study.metric_of(table), rows))
    known = {
        name for block in blocks for row in block.rows for name in filter(None, [row.asked_encoder])
    }
    if unknown := sorted(options.substitutes.keys() - known - study.arms.keys()):
        raise InputError(
            f"No row has the arm or the encoder {unknown[0]}. --substitute takes: "
            f"{', '.join([*study.arms, *sorted(known)])}."
        )
    return blocks


def _places(study: Study, table: Table) -> list[Place]:
    """Each point of the grid, after its baseline if that is not in the grid."""
    axes = study.axes(table)
    grid = [
        _read_only(dict(zip(axes, at, strict=True))) for at in itertools.product(*axes.values())
    ]
    places: list[Place] = []
    for place in grid:
        baseline = _read_only(place | table.baseline)
        for each in [place] if baseline in grid else [baseline, place]:
            if each not in places:
                places.append(each)
    return places


def _read_only(place: Place) -> Place:
    unread = _UNREAD.get(str(place.get("noise")), ())
    return {axis: value for axis, value in place.items() if axis not in unread}


def place_name(place: Place) -> str:
    return " ".join(str(v) if axis == ARM else f"{axis}={shown(v)}" for axis, v in place.items())


@dataclass(frozen=True)
class _Planner:
    study: Study
    table: Table
    options: Options
    settings: Settings
    data_name: str
    source: Source

    def row(self, place: Place) -> Row:
        options, arm_name = self.options, str(place[ARM])
        asked = self._variant(place, {}, None).encoder
        substitute = options.substitutes.get(arm_name) or options.substitutes.get(asked or "")
        tuning = self.study.tune or {"": {}}
        tries: dict[str, list[Run]] = {}
        for name, tuned in tuning.items():
            runs = list(self._runs(place, name, tuned, substitute))
            if all(runs[0].id != earlier[0].id for earlier in tries.values()):
                tries[name] = runs
        if len(tries) == 1 and self.study.tune:  # Nothing that is tuned reaches this row.
            tries = {"": list(self._runs(place, "", next(iter(tuning.values())), substitute))}
        return Row(place, tries, asked)

    def _runs(
        self, place: Place, try_name: str, tuned: Changes, substitute: str | None
    ) -> Iterator[Run]:
        folds, first = self.options.folds, self._variant(place, tuned, substitute)
        for repeat in range(folds or self.options.seeds or self.study.seeds):
            # An ensemble spends a seed on each member.
            seed = first.recipe.seed + (0 if folds else repeat * (len(first.members) or 1))
            variant = self._variant(place, tuned, substitute, seed=seed)
            portion = self._portion(float(place.get(SHARE, 1)), repeat if folds else 0)
            which = f"fold {repeat + 1}" if folds else f"seed {seed}"
            name = ", ".join(filter(None, [self.data_name, place_name(place), try_name, which]))
            # Two arms that come to the same model share its runs.
            nameless = replace(variant, name="run")
            identity = model_id(nameless, digest_of(portion, variant.reads_unlabelled))
            yield Run(identity, name, variant, portion)

    def _portion(self, share: float, fold: int) -> Portion:
        scale, test_scale = self.options.scale, self.options.test_scale
        return Portion(self.source, scale, test_scale or scale, share, fold, self.options.folds)

    def _variant(
        self, place: Place, tuned: Changes, substitute: str | None, **last: Any
    ) -> Variant:
        arm = self.study.arms[str(place[ARM])]
        changes = self.study.changes | arm.changes | self.table.changes | tuned
        for axis, value in place.items():
            changes |= self._changes_at(axis, value)
        name, for_all = arm.variant or str(place[ARM]), dict(self.options.changes)
        encoder = (
            substitute or arm.encoder or (VARIANTS[name].encoder if name in VARIANTS else None)
        )
        if encoder and not is_download(encoder):
            for_all.pop("depth", None)  # It is meant to cut the large encoders down.
        changes |= for_all | last
        choice = Choice([], substitute or arm.encoder, arm.recipe, changes, arm.head)
        texts = examples_of(self._portion(1.0, 0)).train.texts[:_TEXTS_TO_TELL_THE_LANGUAGE]
        variant = plan_variant(self.settings, name, choice, texts)
        unread = {name: getattr(Recipe(), name) for name in _UNREAD.get(variant.recipe.noise, ())}
        return replace(variant, recipe=replace(variant.recipe, **unread))

    def _changes_at(self, axis: str, value: Any) -> Changes:
        if isinstance(named := self.table.vary.get(axis), dict):
            return named[value]
        return {} if axis in (ARM, SHARE) else {axis: value}
